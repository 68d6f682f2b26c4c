CREATE TABLE "worthit"."file_uses" (
	"file_id" text NOT NULL,
	"case_id" bigint,
	"name" text NOT NULL,
	"media_type" text NOT NULL,
	"added_at" timestamp with time zone DEFAULT worthit.now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "worthit"."files" (
	"id" text PRIMARY KEY NOT NULL,
	"content" "bytea" NOT NULL
);
--> statement-breakpoint
ALTER TABLE "worthit"."holds" DROP CONSTRAINT "holds_amount";--> statement-breakpoint
ALTER TABLE "worthit"."ledger" ADD COLUMN "cache_saved_usd" numeric;--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "files" json;--> statement-breakpoint
ALTER TABLE "worthit"."destinations" ADD COLUMN "slow_until" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "worthit"."destinations" ADD COLUMN "gone" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX "file_uses_of_file" ON "worthit"."file_uses" USING btree ("file_id","case_id");--> statement-breakpoint
CREATE INDEX "file_uses_of_case" ON "worthit"."file_uses" USING btree ("case_id","added_at");--> statement-breakpoint
ALTER TABLE "worthit"."holds" ADD CONSTRAINT "holds_amount" CHECK (amount_usd >= 0);