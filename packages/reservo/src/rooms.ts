import { z } from "zod";

export const Room = z.enum(["Focus", "Boardroom"]);

export const BookingRequest = z.object({
  room: Room,
  tier: z.string().trim().toLowerCase().min(1).max(40),
  hours: z.number().min(0.25).max(24),
  member: z.string().trim().min(1).max(200),
});
export type BookingRequest = z.infer<typeof BookingRequest>;

export const CENTS_PER_HOUR: Record<BookingRequest["room"], number> = { Focus: 2500, Boardroom: 8000 };
const PRO_PERCENT = 80;

export function priceCentsOf({ room, tier, hours }: Omit<BookingRequest, "member">): number {
  const percent = tier === "pro" ? PRO_PERCENT : 100;
  // In whole numbers, since a float just under a whole cent would be rounded down by a cent.
  const microHours = Math.round(hours * 1e6);
  return Math.floor((CENTS_PER_HOUR[room] * microHours * percent) / 1e8);
}

export const dollars = (cents: number): string => `$${(cents / 100).toFixed(2)}`;
