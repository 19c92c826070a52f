package hdfs

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/schemas"
)

// The fields of a directory.
const (
	fieldLocation = "location"
	fieldOwner    = "owner"
	quotaFields   = "quota."
	fieldFiles    = "quota.files"
	fieldSpace    = "quota.raw_space"
	// There is one for each user: an ACL entry, and the same as a default entry.
	fieldUser = "acl.user:"

	allBits = "rwx"
)

// Keys of a record's memo.
const (
	// memoHome is where lakeform last wrote the directory.
	memoHome = "home"
	// memoSource is the location that a switch is leaving. It is stored before
	// the source is fenced, and cleared once every Router has switched.
	memoSource = "source"
)

// declared lists a dataset's fields, but for its location.
func declared(dataset *schemas.Dataset, team *schemas.Team, adopted bool) state.Fields {
	want := state.Fields{}
	if dataset.Quota.Files > 0 {
		want[fieldFiles] = strconv.FormatInt(dataset.Quota.Files, 10)
	}
	if dataset.Quota.RawSpace > 0 {
		want[fieldSpace] = dataset.Quota.RawSpace.String()
	}
	if adopted || len(team.HadoopUsers) == 0 {
		return want
	}
	want[fieldOwner] = string(team.HadoopUsers[0])
	// The owner gets an entry too, to write in what the others create.
	if users := team.Users(); len(users) > 1 {
		for _, user := range users {
			want[fieldUser+user] = allBits
		}
	}
	return want
}

func hasField(prefix string, sets ...state.Fields) bool {
	for _, fields := range sets {
		for field := range fields {
			if strings.HasPrefix(field, prefix) {
				return true
			}
		}
	}
	return false
}

func bits(n uint64) string {
	text := []byte(allBits)
	for i := range text {
		if n&(4>>i) == 0 {
			text[i] = '-'
		}
	}
	return string(text)
}

// quotaOf reads the quota fields. A limit that they do not mention stays as in base.
func quotaOf(fields state.Fields, base dfs.Quota) dfs.Quota {
	if text, ok := fields[fieldFiles]; ok {
		files, _ := strconv.ParseInt(text, 10, 64) // 0 for an unset one
		base.Files = cmp.Or(files, dfs.NoLimit)
	}
	if text, ok := fields[fieldSpace]; ok {
		var space schemas.Size
		_ = space.UnmarshalText([]byte(text)) // likewise
		base.Space = cmp.Or(int64(space), dfs.NoLimit)
	}
	return base
}

var (
	keepQuota = dfs.Quota{Files: dfs.KeepLimit, Space: dfs.KeepLimit}
	noQuota   = dfs.Quota{Files: dfs.NoLimit, Space: dfs.NoLimit}
)

// write sets fields of a directory. The quota goes first, so that the team
// can never write without one.
func write(ctx context.Context, n *dfs.NameNode, path string, set state.Fields) error {
	if quota := quotaOf(set, keepQuota); quota != keepQuota {
		if err := n.SetQuota(ctx, path, quota); err != nil {
			return err
		}
	}
	// A directory must have an owner, so an unset one stays.
	if owner := set[fieldOwner]; owner != "" {
		if err := n.SetOwner(ctx, path, owner, ""); err != nil {
			return err
		}
	}
	var grant, revoke []dfs.ACLEntry
	for field, value := range set {
		if user, ok := strings.CutPrefix(field, fieldUser); ok && value != "" {
			grant = append(grant, dfs.ACLEntry{Name: user, Bits: 7}, dfs.ACLEntry{Name: user, Bits: 7, Default: true})
		} else if ok {
			revoke = append(revoke, dfs.ACLEntry{Name: user}, dfs.ACLEntry{Name: user, Default: true})
		}
	}
	return errors.Join(n.Revoke(ctx, path, revoke), n.Grant(ctx, path, grant))
}
