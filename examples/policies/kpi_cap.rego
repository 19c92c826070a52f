# METADATA
# title: Cap on KPI jobs
# description: No team has more than 20 jobs in the KPI tier, promoted ones included. No approval lifts that.
package kpi_cap

most := 20

deny contains {
	"message": sprintf("team %s would have %d jobs in the KPI tier, and may have %d", [team, jobs.after, most]),
	"fix": "Demote another of its jobs",
	"relational": true,
} if {
	some team, jobs in input.facts.kpi_jobs
	jobs.after > most
	jobs.after > jobs.before
}
