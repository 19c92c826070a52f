package wire

// Proposal asks what a whole change would do.
type Proposal struct {
	Operations []Operation `json:"operations"`
	Request    bool        `json:"request,omitzero" jsonschema_description:"Open the approval that the change needs, if it has no fault."`
	Reason     string      `json:"reason,omitempty" jsonschema_description:"For the approver."`
}

// Assessment is what a change would do, refused or not.
type Assessment struct {
	Result
	Shares []ShareChange `json:"shares,omitempty"`
	// Approvers is set if the change needs an approval.
	Approvers []string  `json:"approvers,omitempty" jsonschema_description:"The subjects who could approve."`
	Approval  *Approval `json:"approval,omitzero" jsonschema_description:"The pending request that covers the change."`
}

// ShareChange is a queue whose guaranteed part of a cluster, or a sibling's, changes.
type ShareChange struct {
	IDC   string `json:"idc"`
	Queue string `json:"queue"`
	Team  string `json:"team,omitempty" jsonschema_description:"Empty for a queue that nobody declares."`
	// Before and After are nil where there is no such queue.
	Before   *float64 `json:"before,omitzero" jsonschema_description:"A percentage of the cluster."`
	After    *float64 `json:"after,omitzero"`
	Declared bool     `json:"declared_only,omitzero" jsonschema_description:"The cluster was not read, so queues that nobody declares are not counted."`
}
