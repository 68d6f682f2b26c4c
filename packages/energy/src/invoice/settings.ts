import { z } from "zod";
import { Code, Currency, Decimal, identityOf, Name } from "./fields.ts";

export const ContractPrice = z
  .strictObject({
    /** Words in a line's name. Without them, the price holds for every line in its unit. */
    item: Name.optional(),
    unit: Name.toUpperCase().optional(),
    /** Net of VAT, for one unit. */
    price: Decimal.refine((price) => !price.startsWith("-"), "must not be negative"),
    /** The configured currency if absent. */
    currency: Currency.optional(),
  })
  .refine(({ item, unit }) => item || unit, "needs an item, a unit or both");
export type ContractPrice = z.infer<typeof ContractPrice>;

export const Supplier = z.strictObject({
  name: Name,
  cui: Code,
  /** Confirmed with the supplier by a person. Nothing else ever adds to them. */
  ibans: z.array(Name).default([]),
  prices: z.array(ContractPrice).default([]),
});
export type Supplier = z.infer<typeof Supplier>;

export const InvoiceSettings = z.object({
  suppliers: z
    .array(Supplier)
    .refine((all) => new Set(all.map(identityOf)).size === all.length, "lists the same cui twice")
    .optional(),
  buyer: z.strictObject({ name: Name.optional(), cui: Code }).optional(),
});
export type InvoiceSettings = z.infer<typeof InvoiceSettings>;
