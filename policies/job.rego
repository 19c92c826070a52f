package lakeform

# METADATA
# title: kpi_promotion
# description: >-
#   No job ranks higher than before, or passes to another team while it is in
#   the KPI tier, without an approval. That binds an admin too.
needs_approval contains {
	"rule": rego.metadata.rule().title,
	"message": "raises jobs in the KPI tier",
} if {
	count(input.facts.promotions) > 0
}

# METADATA
# title: foreign_group
# description: A job, or the writers of a KPI dataset, run in a group that the team owns or that is shared.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": attribute,
	"message": sprintf("belongs to team %q and is not shared", [group.team]),
	"fix": "Choose a group that is shared or that your team owns",
	"relational": true,
} if {
	attribute := {"job": "resource_group", "dataset": "kpi.resource_group"}[input.kind]
	input.action != "delete"
	group := input.refs[attribute]
	not owned(group)
	not group.attributes.shared == true
	not named_before(group.id)
}

# METADATA
# title: foreign_write
# description: A job writes only its own team's datasets.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": attribute,
	"message": sprintf("belongs to team %q", [dataset.team]),
	"fix": "Write a dataset of the job's own team",
	"relational": true,
} if {
	input.kind == "job"
	some i, id in input.after.writes
	attribute := sprintf("writes[%d]", [i])
	dataset := input.refs[attribute]
	not owned(dataset)
	not written_before(id)
}

owned(ref) if ref.team == input.team

# What a team had may stay, so that it can still mend a job after a group stops being shared.
named_before(id) if {
	input.previous_team == input.team
	id == object.get(input.before, {"job": ["resource_group"], "dataset": ["kpi", "resource_group"]}[input.kind], "")
}

written_before(id) if {
	input.previous_team == input.team
	id in input.before.writes
}
