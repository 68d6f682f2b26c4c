// This stands apart from the schema, so that importing "worthit" does not load the built-in flows.

import type { WorthitConfig } from "./schema.ts";

/** Gives a config file its types. Every key is optional. */
export const defineConfig = (config: WorthitConfig): WorthitConfig => config;
