import type { z } from "zod";
import type { ConfigSchema } from "./schema.ts";

export type WorthitConfig = z.input<typeof ConfigSchema>;

/** Gives a config file its types. Every key is optional. */
export const defineConfig = (config: WorthitConfig): WorthitConfig => config;
