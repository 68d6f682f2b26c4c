CREATE TABLE "worthit"."comments" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "worthit"."comments_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"case_id" bigint NOT NULL,
	"operator" text NOT NULL,
	"text" text NOT NULL,
	"at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "worthit"."operators" ADD COLUMN "viewing_id" bigint;--> statement-breakpoint
ALTER TABLE "worthit"."operators" ADD COLUMN "viewing_until" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "worthit"."nights" ADD COLUMN "given_up" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "worthit"."labels" ADD COLUMN "earlier" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "comments_of_case" ON "worthit"."comments" USING btree ("case_id");