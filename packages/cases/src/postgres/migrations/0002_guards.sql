CREATE FUNCTION "worthit"."refuse"() RETURNS trigger
LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION '%', TG_ARGV[0]; END $$;
--> statement-breakpoint
CREATE TRIGGER "append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "worthit"."ledger"
FOR EACH STATEMENT EXECUTE FUNCTION "worthit"."refuse"('The ledger is append-only. Add a correction instead.');
--> statement-breakpoint
CREATE TRIGGER "marked_for_life" BEFORE UPDATE ON "worthit"."installation"
FOR EACH ROW WHEN (OLD."mode" IS NOT NULL AND NEW."mode" IS DISTINCT FROM OLD."mode")
EXECUTE FUNCTION "worthit"."refuse"('A database is simulated or live for life.');
--> statement-breakpoint
-- Room on each page lets a claim or a window's new total be written in place, without touching an index.
ALTER TABLE "worthit"."cases" SET (fillfactor = 70);
--> statement-breakpoint
ALTER TABLE "worthit"."windows" SET (fillfactor = 50);
--> statement-breakpoint
INSERT INTO "worthit"."installation" DEFAULT VALUES;
--> statement-breakpoint
INSERT INTO "worthit"."providers" ("name") VALUES ('jev'), ('claude');
