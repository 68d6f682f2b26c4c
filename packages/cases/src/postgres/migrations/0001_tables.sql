CREATE TABLE "worthit"."holds" (
	"id" uuid PRIMARY KEY NOT NULL,
	"case_id" bigint NOT NULL,
	"step" text NOT NULL,
	"queue" text NOT NULL,
	"model" text NOT NULL,
	"day" date NOT NULL,
	"windows" text[] NOT NULL,
	"amount_usd" numeric NOT NULL,
	"expected_usd" numeric NOT NULL,
	"usd_rate" numeric NOT NULL,
	"worker_id" uuid,
	"batch_id" uuid,
	"state" text DEFAULT 'open' NOT NULL,
	"taken_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"expires_at" timestamp with time zone,
	"closed_at" timestamp with time zone,
	CONSTRAINT "holds_amount" CHECK (amount_usd > 0),
	CONSTRAINT "holds_state" CHECK (state in ('open', 'settled', 'released', 'presumed')),
	CONSTRAINT "holds_closed" CHECK ((state = 'open') = (closed_at is null)),
	CONSTRAINT "holds_one_owner" CHECK ((worker_id is null) <> (batch_id is null))
);
--> statement-breakpoint
CREATE TABLE "worthit"."ledger" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."ledger_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"day" date NOT NULL,
	"kind" text NOT NULL,
	"case_id" bigint NOT NULL,
	"step" text NOT NULL,
	"queue" text,
	"hold_id" uuid,
	"request_id" text,
	"model" text,
	"batch" boolean DEFAULT false NOT NULL,
	"input_tokens" integer DEFAULT 0 NOT NULL,
	"output_tokens" integer DEFAULT 0 NOT NULL,
	"cache_write_tokens" integer DEFAULT 0 NOT NULL,
	"cache_read_tokens" integer DEFAULT 0 NOT NULL,
	"cost_usd" numeric DEFAULT '0' NOT NULL,
	"expected_usd" numeric,
	"over_hold" boolean DEFAULT false NOT NULL,
	"usd_rate" numeric NOT NULL,
	"operator_minutes" numeric DEFAULT '0' NOT NULL,
	"measured" boolean DEFAULT false NOT NULL,
	"saved_minutes" numeric DEFAULT '0' NOT NULL,
	"operator_per_hour" numeric,
	"avoided" numeric DEFAULT '0' NOT NULL,
	CONSTRAINT "ledger_kind" CHECK (kind in ('call', 'presumed', 'correction', 'outcome')),
	CONSTRAINT "ledger_calls_have_holds" CHECK ((kind = 'outcome') = (hold_id is null)),
	CONSTRAINT "ledger_cost" CHECK (kind = 'correction' or cost_usd >= 0)
);
--> statement-breakpoint
CREATE TABLE "worthit"."windows" (
	"key" text PRIMARY KEY NOT NULL,
	"limit_usd" numeric,
	"spent_usd" numeric DEFAULT '0' NOT NULL,
	"held_usd" numeric DEFAULT '0' NOT NULL,
	"batch_held_usd" numeric DEFAULT '0' NOT NULL,
	"warned" boolean DEFAULT false NOT NULL,
	CONSTRAINT "windows_not_negative" CHECK (spent_usd >= 0 and held_usd >= 0 and batch_held_usd >= 0)
);
--> statement-breakpoint
CREATE TABLE "worthit"."cases" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."cases_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"event_id" text NOT NULL,
	"type" text NOT NULL,
	"subject_id" bigint,
	"data" json NOT NULL,
	"fingerprint" text NOT NULL,
	"defer_asked" boolean NOT NULL,
	"first_queue" text NOT NULL,
	"policy_id" text,
	"received_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"deadline_at" timestamp with time zone NOT NULL,
	"urgency" double precision NOT NULL,
	"state" text DEFAULT 'active' NOT NULL,
	"queue" text,
	"job_id" uuid,
	"wake_at" timestamp with time zone,
	"expires_at" timestamp with time zone,
	"epoch" integer DEFAULT 0 NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"moved_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"parked_on" text,
	"line_window" text,
	"line_usd" numeric,
	"waiting_step" text,
	"fault" text,
	"route" text,
	"review" boolean DEFAULT false NOT NULL,
	"reply" text,
	"outcome_count" integer DEFAULT 0 NOT NULL,
	CONSTRAINT "cases_eventId_unique" UNIQUE("event_id"),
	CONSTRAINT "cases_state" CHECK (case state
        when 'active' then queue is not null and num_nonnulls(job_id, parked_on) = 1
        when 'deferred' then queue = 'nightly' and job_id is not null
        when 'waiting' then job_id is null and num_nonnulls(waiting_step, fault) = 1
        when 'done' then job_id is null and route is not null
        else false end),
	CONSTRAINT "cases_job_is_due" CHECK ((job_id is null) = (wake_at is null))
);
--> statement-breakpoint
CREATE TABLE "worthit"."policies" (
	"id" text PRIMARY KEY NOT NULL,
	"policy" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."records" (
	"flow" text NOT NULL,
	"space" text NOT NULL,
	"key" text NOT NULL,
	"value" json NOT NULL,
	"case_id" bigint NOT NULL,
	"step" text NOT NULL,
	CONSTRAINT "records_flow_space_key_pk" PRIMARY KEY("flow","space","key")
);
--> statement-breakpoint
CREATE TABLE "worthit"."steps" (
	"case_id" bigint NOT NULL,
	"name" text NOT NULL,
	"fingerprint" text NOT NULL,
	"kind" text NOT NULL,
	"position" integer,
	"started_at" timestamp with time zone NOT NULL,
	"finished_at" timestamp with time zone,
	"failures" integer DEFAULT 0 NOT NULL,
	"detail" json,
	"result" json,
	CONSTRAINT "steps_case_id_name_fingerprint_pk" PRIMARY KEY("case_id","name","fingerprint"),
	CONSTRAINT "steps_finished" CHECK ((result is null) = (finished_at is null))
);
--> statement-breakpoint
CREATE TABLE "worthit"."subjects" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."subjects_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"name" text,
	CONSTRAINT "subjects_name_unique" UNIQUE("name")
);
--> statement-breakpoint
CREATE TABLE "worthit"."actions" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."actions_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"operator" text NOT NULL,
	"action" text NOT NULL,
	"detail" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."credentials" (
	"secret_hash" text PRIMARY KEY NOT NULL,
	"operator" text NOT NULL,
	"kind" text NOT NULL,
	"expires_at" timestamp with time zone,
	CONSTRAINT "credentials_expire" CHECK (kind = 'token' or expires_at is not null)
);
--> statement-breakpoint
CREATE TABLE "worthit"."login_attempts" (
	"name_hash" text NOT NULL,
	"address" text NOT NULL,
	"at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."operators" (
	"name" text PRIMARY KEY NOT NULL,
	"role" text NOT NULL,
	"password_hash" text NOT NULL,
	"added_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	CONSTRAINT "operators_role" CHECK (role in ('viewer', 'approver', 'admin'))
);
--> statement-breakpoint
CREATE TABLE "worthit"."raises" (
	"key" text PRIMARY KEY NOT NULL,
	"raised_usd" numeric NOT NULL,
	CONSTRAINT "raises_positive" CHECK (raised_usd > 0)
);
--> statement-breakpoint
CREATE TABLE "worthit"."reviews" (
	"case_id" bigint PRIMARY KEY NOT NULL,
	"operator" text NOT NULL,
	"at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."alarms" (
	"case_id" bigint PRIMARY KEY NOT NULL,
	"message" text NOT NULL,
	"raised_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"sounded_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"repeats" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."deliveries" (
	"destination" text NOT NULL,
	"position" bigint NOT NULL,
	"case_id" bigint,
	"danger" boolean DEFAULT false NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp with time zone DEFAULT worthit.now(),
	"tried_at" timestamp with time zone,
	"error" text,
	CONSTRAINT "deliveries_position_destination_pk" PRIMARY KEY("position","destination"),
	CONSTRAINT "deliveries_pending_is_due" CHECK ((state = 'pending') = (due_at is not null))
);
--> statement-breakpoint
CREATE TABLE "worthit"."destinations" (
	"name" text PRIMARY KEY NOT NULL,
	"served_at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."rate_fetch" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"due_at" timestamp with time zone NOT NULL,
	CONSTRAINT "rate_fetch_one_row" CHECK ("only")
);
--> statement-breakpoint
CREATE TABLE "worthit"."rates" (
	"day" date PRIMARY KEY NOT NULL,
	"usd_rate" numeric NOT NULL,
	CONSTRAINT "rates_positive" CHECK (usd_rate > 0)
);
--> statement-breakpoint
CREATE TABLE "worthit"."taken_cases" (
	"case_id" bigint PRIMARY KEY NOT NULL,
	"taken_by" text NOT NULL,
	"taken_at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."batches" (
	"id" uuid PRIMARY KEY NOT NULL,
	"night" date NOT NULL,
	"state" text NOT NULL,
	"provider_id" text,
	"size" integer NOT NULL,
	"created_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"poll_at" timestamp with time zone,
	"short_reads" integer DEFAULT 0 NOT NULL,
	"ended_at" timestamp with time zone,
	CONSTRAINT "batches_providerId_unique" UNIQUE("provider_id"),
	CONSTRAINT "batches_confirmed" CHECK ((state in ('running', 'ended')) = (provider_id is not null)),
	CONSTRAINT "batches_ended" CHECK ((state in ('unconfirmed', 'running')) = (ended_at is null))
);
--> statement-breakpoint
CREATE TABLE "worthit"."deferrals" (
	"case_id" bigint PRIMARY KEY NOT NULL,
	"step" text NOT NULL,
	"reason" text NOT NULL,
	"value_per_cost" double precision NOT NULL,
	"call" json,
	"call_bytes" integer NOT NULL,
	"passed_over" text,
	"tries" integer DEFAULT 0 NOT NULL,
	"hold_id" uuid
);
--> statement-breakpoint
CREATE TABLE "worthit"."nights" (
	"day" date PRIMARY KEY NOT NULL,
	"opened_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"finished_at" timestamp with time zone,
	"funded" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."installation" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"mode" text,
	"redis_mark" timestamp with time zone,
	CONSTRAINT "installation_one_row" CHECK ("only")
);
--> statement-breakpoint
CREATE TABLE "worthit"."outcomes" (
	"position" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."outcomes_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"type" text NOT NULL,
	"case_id" bigint,
	"seq" integer,
	"subject" text,
	"data" json NOT NULL,
	"once_key" text,
	"created_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"published_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "worthit"."providers" (
	"name" text PRIMARY KEY NOT NULL,
	"closed_for" text,
	"message" text,
	"retry_at" timestamp with time zone,
	"probe_hold_id" uuid,
	"failed_probes" integer DEFAULT 0 NOT NULL,
	"unknowns" integer DEFAULT 0 NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."rejections" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."rejections_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"received_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"delivery" text NOT NULL,
	"event_id" text,
	"subject" text,
	"field" text,
	"reason" text NOT NULL,
	"body" text NOT NULL,
	CONSTRAINT "rejections_delivery_unique" UNIQUE("delivery")
);
--> statement-breakpoint
CREATE TABLE "worthit"."workers" (
	"id" uuid PRIMARY KEY NOT NULL,
	"queue" text NOT NULL,
	"alive_until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."calibrations" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."calibrations_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"report" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."labels" (
	"case_id" bigint PRIMARY KEY NOT NULL,
	"answers" json NOT NULL,
	"sampled" boolean NOT NULL,
	"labelled_by" text NOT NULL,
	"labelled_at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."threshold_versions" (
	"version" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."threshold_versions_version_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"calibration_id" bigint NOT NULL,
	"thresholds" json NOT NULL,
	"guarantees" json NOT NULL,
	"applied_by" text NOT NULL,
	"applied_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"undone_by" text,
	"undone_at" timestamp with time zone,
	CONSTRAINT "threshold_versions_undone" CHECK ((undone_by is null) = (undone_at is null))
);
--> statement-breakpoint
ALTER TABLE "worthit"."credentials" ADD CONSTRAINT "credentials_operator_operators_name_fk" FOREIGN KEY ("operator") REFERENCES "worthit"."operators"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "holds_of_step" ON "worthit"."holds" USING btree ("case_id","step");--> statement-breakpoint
CREATE UNIQUE INDEX "holds_one_open_a_step" ON "worthit"."holds" USING btree ("case_id","step") WHERE state = 'open';--> statement-breakpoint
CREATE INDEX "holds_of_batch" ON "worthit"."holds" USING btree ("batch_id") WHERE batch_id is not null;--> statement-breakpoint
CREATE INDEX "ledger_of_day" ON "worthit"."ledger" USING btree ("day");--> statement-breakpoint
CREATE INDEX "ledger_of_case" ON "worthit"."ledger" USING btree ("case_id");--> statement-breakpoint
CREATE UNIQUE INDEX "ledger_one_row_a_hold" ON "worthit"."ledger" USING btree ("hold_id") WHERE kind in ('call', 'presumed');--> statement-breakpoint
CREATE INDEX "cases_by_arrival" ON "worthit"."cases" USING btree ("received_at");--> statement-breakpoint
CREATE INDEX "cases_of_subject" ON "worthit"."cases" USING btree ("subject_id","id");--> statement-breakpoint
CREATE INDEX "cases_open" ON "worthit"."cases" USING btree ("state","id") WHERE state <> 'done';--> statement-breakpoint
CREATE INDEX "cases_deferred" ON "worthit"."cases" USING btree ("wake_at") WHERE state = 'deferred';--> statement-breakpoint
CREATE INDEX "cases_flagged" ON "worthit"."cases" USING btree ("id") WHERE review;--> statement-breakpoint
CREATE INDEX "cases_expiring" ON "worthit"."cases" USING btree ("expires_at") WHERE expires_at is not null;--> statement-breakpoint
CREATE INDEX "cases_in_line" ON "worthit"."cases" USING btree ("line_window","urgency" DESC NULLS FIRST,"id") WHERE line_window is not null;--> statement-breakpoint
CREATE INDEX "login_attempts_by_time" ON "worthit"."login_attempts" USING btree ("at");--> statement-breakpoint
CREATE INDEX "deliveries_due" ON "worthit"."deliveries" USING btree ("destination","danger" DESC NULLS FIRST,"due_at") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "deliveries_of_case" ON "worthit"."deliveries" USING btree ("case_id","position") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "deliveries_delivered" ON "worthit"."deliveries" USING btree ("tried_at") WHERE state = 'delivered';--> statement-breakpoint
CREATE UNIQUE INDEX "batches_one_unconfirmed" ON "worthit"."batches" USING btree ((true)) WHERE state = 'unconfirmed';--> statement-breakpoint
CREATE INDEX "deferrals_next" ON "worthit"."deferrals" USING btree ("value_per_cost" DESC NULLS FIRST,"case_id") WHERE hold_id is null and passed_over is null;--> statement-breakpoint
CREATE UNIQUE INDEX "nights_one_open" ON "worthit"."nights" USING btree ((true)) WHERE finished_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "outcomes_of_case" ON "worthit"."outcomes" USING btree ("case_id","seq");--> statement-breakpoint
CREATE UNIQUE INDEX "outcomes_once" ON "worthit"."outcomes" USING btree ("once_key") WHERE once_key is not null;--> statement-breakpoint
CREATE INDEX "outcomes_unpublished" ON "worthit"."outcomes" USING btree ("position") WHERE published_at is null;