CREATE TABLE "worthit"."erased_events" (
	"digest" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."expiring_outcomes" (
	"id" uuid PRIMARY KEY NOT NULL,
	"position" bigint,
	"due_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "erased_at" timestamp with time zone;--> statement-breakpoint
CREATE INDEX "cases_closed" ON "worthit"."cases" USING btree ("moved_at") WHERE state = 'done' and erased_at is null;--> statement-breakpoint
CREATE INDEX "records_of_case" ON "worthit"."records" USING btree ("case_id") WHERE space = 'value';--> statement-breakpoint
CREATE INDEX "rejections_by_arrival" ON "worthit"."rejections" USING btree ("received_at");