import type { Exhibit } from "@worthit/engine";

export const exhibits = (): Exhibit[] => [];
