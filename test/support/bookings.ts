import { expect } from "vitest";

export const CALLS = [
  "booking/quote/turn-1",
  "booking/quote/turn-2",
  "booking/validate_policy/turn-1",
  "booking/validate_policy/turn-2",
  "booking/confirm/turn-1",
  "booking/confirm/turn-2",
  "booking/reply/compose",
];

export const bookingEvent = (id, data = {}, rest = {}) => ({
  id,
  type: "booking",
  subject: id,
  data: { room: "Focus", tier: "pro", hours: 3, member: id, ...data },
  ...rest,
});

export async function storedBookings(site) {
  const rows =
    await site.sql`select value from worthit.records where flow = 'booking' and key like 'booking:%'`;
  return rows.map(({ value }) => value).sort((a, b) => a.booking_id - b.booking_id);
}

/** The case has one stored booking, which its result and its one reply both name. */
export async function expectOneBooking(site, id) {
  const view = await site.reaches(id, "done");
  const own = (await storedBookings(site)).filter(({ member }) => member === view.data.member);
  expect(own, id).toMatchObject([{ booking_id: view.result.booking_id, status: "confirmed" }]);
  const replies = (await site.outcomes(id)).filter(({ type }) => type === "case.replied");
  expect(replies, id).toMatchObject([
    {
      data: { final: true, text: expect.stringContaining(`Booking ${view.result.booking_id} is confirmed`) },
    },
  ]);
  return view;
}
