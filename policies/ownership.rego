# METADATA
# title: Built-in rules
# description: >-
#   Who may change what. Each rule names the good condition and denies its
#   absence, so that a field missing from the input denies too.
package lakeform

admin if input.actor.role == "admin"

# METADATA
# title: role
# description: Only admins and members write.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": "cannot be changed with this token's role",
	"fix": "Use a member or admin token",
} if {
	not admin
	not input.actor.role == "member"
}

# METADATA
# title: admin_only
# description: Only an admin writes teams.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": "can be changed only by an admin",
	"fix": "Ask the platform team",
} if {
	input.kind == "team"
	not admin
}

# METADATA
# title: owner
# description: A member writes only its own teams' resources, as they were and as they become.
deny contains {
	"rule": rego.metadata.rule().title,
	"attribute": "team",
	"message": sprintf("is not a team of %s", [object.get(input.actor, "subject", "this token")]),
	"fix": "Use a token of one of that team's members",
} if {
	input.kind != "team"
	not admin
	not acts_for_owner
}

# METADATA
# title: change_of_team
# description: Only an admin hands a resource to another team.
deny contains {
	"rule": rego.metadata.rule().title,
	"message": sprintf("belongs to team %q, and only an admin can give it to another", [input.previous_team]),
	"fix": "Choose another name, or ask the platform team",
} if {
	input.previous_team != input.team
	not admin
}

acts_for_owner if input.team in input.actor.teams
