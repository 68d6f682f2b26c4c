ALTER TABLE "worthit"."cases" ADD COLUMN "join_topics" text[];--> statement-breakpoint
ALTER TABLE "worthit"."cases" ADD COLUMN "joined" json;