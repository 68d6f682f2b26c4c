import { crc32, deflateSync } from "node:zlib";

function chunk(type, data) {
  const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  whole.writeUInt32BE(data.length);
  whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4);
  return whole;
}

/** A black PNG. `note` goes into a text chunk, to make the file large or unlike any other. */
export function png(width, height, note = "") {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", header),
    chunk("tEXt", Buffer.from(`Comment\0${note}`)),
    chunk("IDAT", deflateSync(Buffer.alloc(height * (1 + Math.ceil(width / 8))))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** A PDF with the text on each page. Its streams are compressed, so it is far smaller than what a model reads in it. */
export function pdf(pages, text) {
  const content = deflateSync(`BT /F1 12 Tf 20 100 Td (${text}) Tj ET`).toString("latin1");
  const numbers = Array.from({ length: pages }, (_, page) => 4 + 2 * page);
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages} /Kids [${numbers.map((number) => `${number} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...numbers.flatMap((number) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Resources << /Font << /F1 3 0 R >> >> /Contents ${number + 1} 0 R >>`,
      `<< /Length ${content.length} /Filter /FlateDecode >>\nstream\n${content}\nendstream`,
    ]),
  ];
  let file = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [place, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${place + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + index + trailer, "latin1");
}

/** A file as an event carries it. */
export function attached(content, name) {
  const isPdf = content.toString("latin1", 0, 4) === "%PDF";
  return {
    name: name ?? (isPdf ? "bill.pdf" : "photo.png"),
    mediaType: isPdf ? "application/pdf" : "image/png",
    base64: content.toString("base64"),
  };
}
