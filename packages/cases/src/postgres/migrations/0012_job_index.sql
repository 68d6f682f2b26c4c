DROP INDEX "worthit"."cases_of_job";--> statement-breakpoint
CREATE INDEX "cases_of_job" ON "worthit"."cases" USING btree ("job_id") WHERE turn is not null and job_id is not null;