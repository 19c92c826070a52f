package lakeform

# METADATA
# title: storage_limit
# description: A team's quotas stay within its storage limit.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "quota.raw_space",
	"message": sprintf("brings the quotas of team %q to %v MiB, over its limit of %v MiB", [input.team, storage.after, storage.limit]),
	"fix": "Lower a quota, or ask an admin to raise the team's limits.storage",
	"relational": true,
} if {
	input.kind == "dataset"
	input.action != "delete"
	storage := input.facts.team_storage_mib
	storage.after > storage.limit
	storage.after > storage.before
}

# METADATA
# title: foreign_policy
# description: A member's datasets follow its own team's policies.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "placement",
	"message": sprintf("belongs to team %q", [policy.team]),
	"fix": "Declare a placement policy of your own",
} if {
	input.kind == "dataset"
	input.action != "delete"
	policy := input.refs.placement
	policy.team != input.team
	not admin
	not input.before.placement == policy.id
}

# METADATA
# title: shared_policy
# description: A member's policies affect only its own team.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": sprintf("places datasets of team %q", [team]),
	"fix": "Ask an admin to change it",
} if {
	input.kind == "placement_policy"
	input.action == "update"
	not admin
	some team in input.facts.used_by_teams
	team != input.team
}
