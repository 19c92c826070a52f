# METADATA
# title: Change freeze
# description: During a freeze only admins change anything. The freezes are in freezes.json.
package freeze

deny contains {
	"message": sprintf("changes are frozen for %s until %s", [freeze.name, freeze.until]),
	"fix": "Wait, or ask the platform team",
} if {
	not input.actor.role == "admin"
	some freeze in data.freezes
	time.parse_rfc3339_ns(freeze.from) <= time.now_ns()
	time.now_ns() < time.parse_rfc3339_ns(freeze.until)
}
