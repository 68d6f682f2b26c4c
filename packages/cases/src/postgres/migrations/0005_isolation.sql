CREATE TABLE "worthit"."fault_alerts" (
	"cause" text PRIMARY KEY NOT NULL,
	"alerted_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."former_days" (
	"day" date PRIMARY KEY NOT NULL,
	"ends_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."republishing" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"published_since" timestamp with time zone NOT NULL,
	"after_position" bigint NOT NULL,
	"last_position" bigint NOT NULL,
	"except_ids" uuid[] NOT NULL,
	CONSTRAINT "republishing_one_row" CHECK ("only")
);
--> statement-breakpoint
DROP INDEX "worthit"."cases_open";--> statement-breakpoint
ALTER TABLE "worthit"."holds" ADD COLUMN "orphaned" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "data_bytes" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "defaults" "bytea";--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "worker_id" uuid;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "crashes" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "fault_cause" text;--> statement-breakpoint
ALTER TABLE "worthit"."nights" ADD COLUMN "ended_batches" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."nights" ADD COLUMN "full_until" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "worthit"."workers" ADD COLUMN "flows" text[];--> statement-breakpoint
CREATE INDEX "cases_urgent" ON "worthit"."cases" USING btree ("urgency" DESC NULLS FIRST,"id") WHERE state = 'active' and parked_on is null and urgency > 0;--> statement-breakpoint
CREATE INDEX "cases_faulty" ON "worthit"."cases" USING btree ("fault_cause") WHERE fault is not null;--> statement-breakpoint
CREATE INDEX "cases_open" ON "worthit"."cases" USING btree ("state","parked_on","id") WHERE state <> 'done';--> statement-breakpoint
UPDATE "worthit"."cases" SET data_bytes = octet_length(data::text) WHERE state <> 'done';
