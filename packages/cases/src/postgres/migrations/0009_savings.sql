CREATE TABLE "worthit"."cascades" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."cascades_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"kind" text NOT NULL,
	"flow" text NOT NULL,
	"step" text NOT NULL,
	"question" text NOT NULL,
	"cheap_model" text NOT NULL,
	"strong_model" text NOT NULL,
	"strong_version" text,
	"agreement" double precision NOT NULL,
	"evidence" json NOT NULL,
	"threshold" double precision,
	"history" json NOT NULL,
	"cases" bigint DEFAULT 0 NOT NULL,
	"cheap_answers" bigint DEFAULT 0 NOT NULL,
	"waiting_since" timestamp with time zone,
	"applied" json,
	"drawn_until" bigint DEFAULT 0 NOT NULL,
	"cheap_usd" numeric DEFAULT '0' NOT NULL,
	"started_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	"ended_at" timestamp with time zone,
	"ended_because" text
);
--> statement-breakpoint
CREATE TABLE "worthit"."demand" (
	"day" date NOT NULL,
	"slot" smallint NOT NULL,
	"band" smallint NOT NULL,
	"steps" integer NOT NULL,
	"usd" double precision NOT NULL,
	CONSTRAINT "demand_day_slot_band_pk" PRIMARY KEY("day","slot","band")
);
--> statement-breakpoint
CREATE TABLE "worthit"."samples" (
	"cascade_id" bigint NOT NULL,
	"nth" bigint NOT NULL,
	"confidence" double precision NOT NULL,
	"case_id" bigint NOT NULL,
	"agrees" boolean,
	"drawn_at" timestamp with time zone DEFAULT worthit.now() NOT NULL,
	CONSTRAINT "samples_cascade_id_nth_pk" PRIMARY KEY("cascade_id","nth")
);
--> statement-breakpoint
CREATE TABLE "worthit"."trials" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."trials_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"key" text NOT NULL,
	"sample" json NOT NULL,
	"started_at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."wrong_replies" (
	"case_id" bigint PRIMARY KEY NOT NULL,
	"marked_by" text,
	"at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "sample_of" bigint;--> statement-breakpoint
CREATE UNIQUE INDEX "cascades_live" ON "worthit"."cascades" USING btree ("flow","step","question","cheap_model","strong_model","agreement") WHERE ended_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "cascades_one_applied" ON "worthit"."cascades" USING btree ("flow","step") WHERE ended_at is null and kind = 'applied';--> statement-breakpoint
CREATE INDEX "trials_of_key" ON "worthit"."trials" USING btree ("key");--> statement-breakpoint
CREATE INDEX "ledger_of_step" ON "worthit"."ledger" USING btree ("step","id") WHERE kind = 'call' and queue <> 'fast';--> statement-breakpoint
CREATE INDEX "cases_of_sample" ON "worthit"."cases" USING btree ("sample_of") WHERE sample_of is not null;