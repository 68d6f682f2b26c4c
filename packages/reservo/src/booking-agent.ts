import { defineSpecialist, defineTool, ToolError } from "@worthit/flow";
import { z } from "zod";
import { BookingRequest, CENTS_PER_HOUR, dollars, priceCentsOf, Room } from "./rooms.ts";

const Booking = BookingRequest.extend({
  booking_id: z.int(),
  price_cents: z.int(),
  status: z.enum(["confirmed", "cancelled"]),
});

const recordOf = (bookingId: number): string => `booking:${bookingId}`;

const listRooms = defineTool({
  name: "list_rooms",
  description: "Lists the meeting rooms, each with its hourly price in cents before any discount.",
  input: z.object({}),
  output: z.array(z.object({ room: Room, cents_per_hour: z.int() })),
  run: () => Room.options.map((room) => ({ room, cents_per_hour: CENTS_PER_HOUR[room] })),
});

export const getQuote = defineTool({
  name: "get_quote",
  description:
    "Gives the price in cents of a room for some hours, with the tier's discount. Reserves nothing.",
  input: BookingRequest.omit({ member: true }),
  output: z.object({ price_cents: z.int() }),
  run: (request) => ({ price_cents: priceCentsOf(request) }),
});

export const bookRoom = defineTool({
  name: "book_room",
  description: "Books a room for a member at the quoted price. Use it only when the task is to book.",
  input: BookingRequest,
  output: Booking,
  effect: {
    report: ({ booking_id, room, hours, price_cents }) =>
      `Booking ${booking_id} is confirmed: ${room} for ${hours} h, at ${dollars(price_cents)}.`,
  },
  async run(request, { key, records }) {
    // The booking's number is claimed under the step's key, so every retry arrives at the same booking.
    const claimed =
      (await records.get(`key:${key}`)) ??
      (await records.claim(`key:${key}`, await records.next("booking"))).value;
    const bookingId = z.int().parse(claimed);
    const booking = { ...request, booking_id: bookingId, price_cents: priceCentsOf(request) };
    const stored = await records.claim(recordOf(bookingId), { ...booking, status: "confirmed" });
    return Booking.parse(stored.value);
  },
});

const cancelBooking = defineTool({
  name: "cancel_booking",
  description: "Cancels one of a member's bookings. Use it only when the task is to cancel.",
  input: Booking.pick({ booking_id: true, member: true }),
  output: Booking,
  effect: { report: ({ booking_id }) => `Booking ${booking_id} is cancelled.` },
  async run({ booking_id, member }, { records }) {
    const booking = Booking.safeParse(await records.get(recordOf(booking_id))).data;
    if (booking?.member !== member) throw new ToolError(`This member has no booking ${booking_id}.`);
    const cancelled = { ...booking, status: "cancelled" as const };
    await records.put(recordOf(booking_id), cancelled);
    return cancelled;
  },
});

export const bookingAgent = defineSpecialist({
  name: "booking_agent",
  expertise: "You know Reservo's meeting rooms and their prices, and you make and cancel bookings.",
  tools: [listRooms, getQuote, bookRoom, cancelBooking],
});
