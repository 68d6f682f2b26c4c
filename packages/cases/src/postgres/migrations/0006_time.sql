CREATE TABLE "worthit"."prompt_parts" (
	"hash" text PRIMARY KEY NOT NULL,
	"part" json NOT NULL,
	"case_id" bigint,
	"used_at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."schedules" (
	"schedule" text PRIMARY KEY NOT NULL,
	"served_until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."signals" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."signals_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"event_id" text NOT NULL,
	"fingerprint" text NOT NULL,
	"addressee" text NOT NULL,
	"subject" text,
	"name" text,
	"data" json,
	"received_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	CONSTRAINT "signals_eventId_unique" UNIQUE("event_id")
);
--> statement-breakpoint
ALTER TABLE "worthit"."cases" DROP CONSTRAINT "cases_state";--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "tag" text;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "parent_id" bigint;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "due_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "awaited_signal" text;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "awaits_children" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "permit" text;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "cut_short" text;--> statement-breakpoint
ALTER TABLE "worthit"."steps" ADD COLUMN "question_changed" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."steps" ADD COLUMN "request" json;--> statement-breakpoint
ALTER TABLE "worthit"."operators" ADD COLUMN "also" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
CREATE INDEX "prompt_parts_of_case" ON "worthit"."prompt_parts" USING btree ("case_id");--> statement-breakpoint
CREATE INDEX "signals_to_case" ON "worthit"."signals" USING btree ("addressee","name","id");--> statement-breakpoint
CREATE INDEX "signals_by_arrival" ON "worthit"."signals" USING btree ("received_at");--> statement-breakpoint
CREATE INDEX "cases_due" ON "worthit"."cases" USING btree ("due_at") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "cases_of_parent" ON "worthit"."cases" USING btree ("parent_id","state") WHERE parent_id is not null;--> statement-breakpoint
CREATE INDEX "cases_of_tag" ON "worthit"."cases" USING btree ("tag","id") WHERE tag is not null;--> statement-breakpoint
CREATE INDEX "cases_permitted" ON "worthit"."cases" USING btree ("permit") WHERE permit is not null;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD CONSTRAINT "cases_state" CHECK (case state
        when 'active' then queue is not null and num_nonnulls(job_id, parked_on) = 1
        when 'deferred' then queue = 'nightly' and job_id is not null
        when 'waiting' then job_id is null and num_nonnulls(waiting_step, fault) = 1
        when 'sleeping' then job_id is null and (due_at is not null or awaited_signal is not null or awaits_children)
        when 'done' then job_id is null and route is not null
        else false end);