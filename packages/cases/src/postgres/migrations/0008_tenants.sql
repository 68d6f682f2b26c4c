CREATE TABLE "worthit"."tenants" (
	"name" text PRIMARY KEY NOT NULL,
	"budgets" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"weight" double precision,
	"paused" boolean DEFAULT false NOT NULL,
	CONSTRAINT "tenants_weight" CHECK (weight > 0)
);
--> statement-breakpoint
CREATE TABLE "worthit"."ingest_tokens" (
	"secret_hash" text PRIMARY KEY NOT NULL,
	"tenants" text[] NOT NULL
);
--> statement-breakpoint
ALTER TABLE "worthit"."subjects" DROP CONSTRAINT "subjects_name_unique";--> statement-breakpoint
DROP INDEX "worthit"."cases_in_line";--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "tenant" text DEFAULT 'default' NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "turn" double precision;--> statement-breakpoint
ALTER TABLE "worthit"."signals" ADD COLUMN "tenant" text DEFAULT 'default' NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."subjects" ADD COLUMN "tenant" text DEFAULT 'default' NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."credentials" ADD COLUMN "tenants" text[];--> statement-breakpoint
ALTER TABLE "worthit"."operators" ADD COLUMN "tenants" text[];--> statement-breakpoint
ALTER TABLE "worthit"."file_uses" ADD COLUMN "tenant" text DEFAULT 'default';--> statement-breakpoint
ALTER TABLE "worthit"."outcomes" ADD COLUMN "tenant" text;--> statement-breakpoint
ALTER TABLE "worthit"."rejections" ADD COLUMN "tenant" text DEFAULT 'default';--> statement-breakpoint
CREATE INDEX "tenants_paused" ON "worthit"."tenants" USING btree ("name") WHERE paused;--> statement-breakpoint
CREATE INDEX "cases_last_turn" ON "worthit"."cases" USING btree ("line_window","urgency","tenant","turn") WHERE line_window is not null and turn is not null;--> statement-breakpoint
CREATE INDEX "cases_of_job" ON "worthit"."cases" USING btree ("job_id") WHERE turn is not null and state = 'active';--> statement-breakpoint
CREATE INDEX "cases_of_tenant" ON "worthit"."cases" USING btree ("tenant","id") WHERE tenant <> 'default';--> statement-breakpoint
CREATE INDEX "records_of_numbers" ON "worthit"."records" USING btree ("case_id") WHERE space = 'number';--> statement-breakpoint
CREATE UNIQUE INDEX "subjects_of_tenant" ON "worthit"."subjects" USING btree ("name","tenant");--> statement-breakpoint
CREATE INDEX "cases_in_line" ON "worthit"."cases" USING btree ("line_window","urgency" DESC NULLS FIRST,"turn","id") WHERE line_window is not null;