# METADATA
# title: Required label
# description: A new job or dataset says who pays for it. One from before this rule draws a warning.
package cost_center

deny contains verdict if {
	unlabelled
	not excused
}

warn contains verdict if {
	unlabelled
	excused
}

verdict := {
	"attribute": "labels",
	"message": "it has no cost_center",
	"fix": `Add labels = { cost_center = "…" }`,
}

unlabelled if {
	input.kind in {"job", "dataset"}
	input.action != "delete"
	not labelled
}

labelled if input.after.labels.cost_center != ""

excused if {
	input.action == "update"
	not input.before.labels.cost_center
}
