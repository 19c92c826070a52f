package lakeform

parent := input.refs.parent

has_parent if contains(input.id, ".")

owns_parent if parent.team == input.team

# METADATA
# title: top_level
# description: Only an admin writes top-level groups.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": "is a top-level group, which only an admin can change",
	"fix": "Set parent to a group that is shared or that your team owns",
} if {
	input.kind == "resource_group"
	not has_parent
	not admin
}

# METADATA
# title: kpi_tier
# description: Only an admin writes groups in the KPI tier.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": "is in the KPI tier, which only an admin can change",
	"fix": "Set parent to a group in the standard tier",
} if {
	input.kind == "resource_group"
	not admin
	not input.facts.kpi == false
}

# METADATA
# title: parent
# description: A team declares groups under one that it owns or that is shared.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "parent",
	"message": sprintf("belongs to team %q and is not shared", [parent.team]),
	"fix": "Choose a group that is shared or that your team owns",
	"relational": true,
} if {
	input.kind == "resource_group"
	input.action == "create"
	not admin
	not owns_parent
	not parent.attributes.shared == true
}

# METADATA
# title: weight_limit
# description: Under another team's group, a team's weights stay within its limit.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "weight",
	"message": sprintf(
		"brings the weights of team %q under %q to %v, over its limit of %v",
		[input.team, parent.id, weight.after, weight.limit],
	),
	"fix": "Lower a weight, or ask an admin to raise the team's limits.weight",
	"relational": true,
} if {
	input.kind == "resource_group"
	input.action != "delete"
	weight := input.facts.team_weight
	weight.after > weight.limit
	weight.after > weight.before
	not owns_parent
}

# METADATA
# title: paused_weight
# description: A paused queue keeps its weight, so a team cannot give that to another group yet.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "weight",
	"message": sprintf("cannot grow while %q is paused with a change that waits, and so may have more weight than it declares", [input.facts.paused_sibling]),
	"fix": "Resume that group first",
} if {
	input.facts.paused_sibling
	not admin
	not owns_parent
}

# METADATA
# title: guest_percent
# description: A percentage would escape limits.weight, so a guest uses weights.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "capacity_percent",
	"message": sprintf("is a share of %q, which belongs to team %q", [parent.id, parent.team]),
	"fix": "Use weight, or ask an admin to set it",
} if {
	input.kind == "resource_group"
	input.action != "delete"
	input.facts.percent_changed
	not admin
	not owns_parent
}

# METADATA
# title: split
# description: A split stops a queue, so only an admin splits one that other teams use.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "parent",
	"message": "is a shared queue that has had applications, and with a child it would take no more",
	"fix": "Ask an admin to declare its first child",
} if {
	input.facts.splits_used_queue
	not admin
}

# METADATA
# title: adoption
# description: A queue that lakeform did not make is adopted by its parent's team or by an admin.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": "is a queue that exists already, under a group that your team does not own",
	"fix": "Ask an admin to import it",
} if {
	input.kind == "resource_group"
	input.adopts
	not admin
	not owns_parent
}
