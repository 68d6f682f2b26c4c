import type { BookingRequest } from "./rooms.ts";

interface BookingEvent {
  id: string;
  type: "booking";
  subject: string;
  data: BookingRequest;
}

/** Bookings are numbered as they are confirmed, so send the second once the first is done. */
export const demoBookings = (): BookingEvent[] => [
  {
    id: "booking-ana",
    type: "booking",
    subject: "member-ana",
    data: { room: "Focus", tier: "pro", hours: 3, member: "Ana" },
  },
  {
    id: "booking-sofia",
    type: "booking",
    subject: "member-sofia",
    data: { room: "Boardroom", tier: "pro", hours: 4, member: "Sofía" },
  },
];
