import { expect, onTestFinished, test, vi } from "vitest";
import { calibrationPage } from "../src/index.ts";
import { calibrated, read } from "./support.ts";

test.each([
  ["plain CSV", "gold,pred,confidence\nțară,b,0.93\n"],
  ["semicolons, a decimal comma and a title", "Export\r\n\r\nGold;Pred;Confidence\r\nțară;b;0,93\r\n;;\r\n"],
  ["UTF-16 with tabs and a percentage", Buffer.from("\uFEFFconfidence\tgold\tpred\n93%\tțară\tb", "utf16le")],
  ["JSON Lines", '{"gold":"țară","pred":"b","confidence":0.93}\n'],
])("reads %s", (_, content) => {
  expect(read(content).answers).toEqual([{ gold: "țară", pred: "b", confidence: 0.93 }]);
});

const EVENTS = "id,type,data.text,labels.template\n";

test.each([
  [
    'gold,pred,confidence\n"a\nb",a,1\n\na,a,high',
    'line 5, column "confidence": expected a number from 0 to 1',
  ],
  ["Title\ngold,pred,confidence\na,a,93", 'line 3, column "confidence"'],
  ["gold,pred,confidence\n,a,1", 'line 2, column "gold": it is empty'],
  ["gold,pred,confidence\na,a,0,93", "line 2, column 4: the header has only 3 columns"],
  ['gold,pred,confidence\na,a,1\na,"a,1\nb,b,1', "line 3, column 2: a quotation mark is not closed"],
  ["gold,pred\na,a", 'no column "confidence"'],
  ["gold,pred,confidence\n", "has no rows"],
  ["gold,pred,confidence,model\na,a,1,jev-1.13.0\na,a,1,jev-1.14.0", 'line 3, column "model"'],
  ['{"gold":"a","pred":"a","confidence":1}\n{"gold":"a","pred":"a"}', 'line 2, column "confidence"'],
  ['{"gold":"a","pred":"a","confidence":1}\n{"gold":', "line 2, column 9"],
  ["id,gold,pred,confidence\n7,a,a,1\n8,a,a,1\n7,a,a,1", 'line 4, column "id": "7" is there twice'],
  [`${EVENTS}1,message,Salut,maybe`, 'line 2, column "labels.template": expected true or false'],
  [`${EVENTS}1,message,,yes`, 'line 2, column "data.text"'],
  [`${EVENTS}1,message,Salut,yes\n1,message,Salut,yes`, 'line 3, column "id"'],
  [`${EVENTS}1,booking,Salut,yes`, 'line 2, column "type"'],
])("names the place of a fault in %j", (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test("a spreadsheet's dotted columns make an event", () => {
  const { events } = read(
    "id;type;time;data.text;data.member.statement.amountDue;labels.escalate\n7;message;2026-10-02;Salut;12.50;no",
  );
  expect(events).toMatchObject([
    {
      event: {
        id: "7",
        receivedAt: new Date("2026-10-01T21:00Z"),
        data: { text: "Salut", member: { statement: { amountDue: "12.50" } } },
      },
      labels: { escalate: false },
    },
  ]);
});

test("an event with no time arrives at the start of the local day, so that a second run asks the same", () => {
  vi.useFakeTimers({ now: new Date("2026-10-02T11:22:33Z") });
  onTestFinished(() => void vi.useRealTimers());
  expect(read(`${EVENTS}1,message,Salut,yes`).events).toMatchObject([
    { dated: false, event: { receivedAt: new Date("2026-10-01T21:00Z") } },
  ]);
});

test("labels stay text in a report that loads nothing", () => {
  const page = calibrationPage(calibrated("gold,pred,confidence\n<script>alert(1)</script>,<img src=x>,1"));
  expect(page).toContain("&#60;script&#62;alert(1)");
  expect(page).not.toMatch(/<script|<img|<link|https?:|NaN/);
});
