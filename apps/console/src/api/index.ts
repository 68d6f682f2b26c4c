import swagger from "@fastify/swagger";
import type { System } from "@worthit/cases";
import type { FastifyInstance } from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import { needOf, SESSION_COOKIE } from "../access/guard.ts";
import { calibrationRoutes, labelRoutes } from "./calibration.ts";
import { caseRoutes } from "./cases.ts";
import { controlRoutes } from "./controls.ts";
import { deliveryRoutes } from "./deliveries.ts";
import { inboxRoutes } from "./inbox.ts";
import { bookRoutes } from "./ledger.ts";
import { openCaseRoutes } from "./open-cases.ts";
import { reviewRoutes } from "./reviews.ts";
import { tableRoutes } from "./tables.ts";
import { tenantRoutes } from "./tenants.ts";
import { uploadRoutes } from "./upload.ts";

const ROUTE_GROUPS = [
  inboxRoutes,
  caseRoutes,
  reviewRoutes,
  tableRoutes,
  openCaseRoutes,
  bookRoutes,
  controlRoutes,
  tenantRoutes,
  deliveryRoutes,
  uploadRoutes,
  labelRoutes,
  calibrationRoutes,
];

/** The JSON API, and the OpenAPI document that is made from its routes. */
export async function serveApi(app: FastifyInstance, system: System): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "worthit console", version: "1" },
      components: {
        securitySchemes: {
          token: { type: "http", scheme: "bearer", description: "From `worthit operator token NAME`" },
          session: { type: "apiKey", in: "cookie", name: SESSION_COOKIE },
        },
      },
      security: [{ token: [] }, { session: [] }],
    },
    transform(given) {
      const { schema, url } = jsonSchemaTransform(given);
      const role = needOf(String(given.route.method), given.route.config?.needs);
      return {
        url,
        schema: {
          ...schema,
          hide: !url.startsWith("/api/"),
          description: `Needs the role ${role}. ${given.route.config?.byTenant ? "It keeps to the operator's tenants." : "It is closed to an operator who is limited to some tenants."}`,
        },
      };
    },
    transformObject: jsonSchemaTransformObject,
  });

  await app.register(
    async (api) => {
      for (const addRoutes of ROUTE_GROUPS) await addRoutes(api.withTypeProvider(), system);
      api.get("/openapi.json", { config: { byTenant: true }, schema: { summary: "This document" } }, () =>
        app.swagger(),
      );
    },
    { prefix: "/api" },
  );
}
