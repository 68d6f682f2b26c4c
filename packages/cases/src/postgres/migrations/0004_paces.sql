CREATE TABLE "worthit"."paces" (
	"provider" text PRIMARY KEY NOT NULL,
	"calls" double precision NOT NULL,
	"at" timestamp with time zone NOT NULL
);
