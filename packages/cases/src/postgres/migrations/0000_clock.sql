CREATE SCHEMA IF NOT EXISTS "worthit";
--> statement-breakpoint
CREATE TABLE "worthit"."migrations" (
	"version" integer PRIMARY KEY,
	"hash" text NOT NULL,
	"applied_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
-- The one source of time. Milliseconds, so that a time survives a trip through JavaScript.
CREATE FUNCTION "worthit"."now"() RETURNS timestamp with time zone
LANGUAGE sql STABLE AS $$ SELECT date_trunc('milliseconds', statement_timestamp()) $$;
