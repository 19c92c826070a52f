package hdfs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/internal/wire"
)

// Doctor implements backend.Backend. HDFS has no repairs.
func (b *Backend) Doctor(ctx context.Context, _ *state.Snapshot, _ bool) []wire.Check {
	var checks []wire.Check
	for _, name := range slices.Sorted(maps.Keys(b.nameNodes)) {
		checks = append(checks, b.checkNameservice(ctx, name))
	}
	for _, router := range b.routers {
		check := wire.Check{System: b.Name(), Name: "router " + router.Addr, Health: wire.OK}
		mounts, err := router.Mounts(ctx)
		if check.Message = fmt.Sprintf("%d mounts", len(mounts)); err != nil {
			check.Health, check.Message = wire.Broken, err.Error()
			check.Fix = "Start the Router, or correct router_admin: it takes the port of dfs.federation.router.admin-address"
		}
		checks = append(checks, check)
	}
	if len(b.routers) > 0 && !slices.ContainsFunc(checks, func(c wire.Check) bool { return c.Health == wire.Broken }) {
		checks = append(checks, b.checkRouting(ctx))
	}
	return checks
}

func (b *Backend) checkNameservice(ctx context.Context, name string) wire.Check {
	check := wire.Check{System: b.Name(), Name: "nameservice " + name, Health: wire.Broken}
	safe, err := false, b.nameNodes[name].CheckSuperuser(ctx)
	if err == nil {
		safe, err = b.nameNodes[name].InSafeMode(ctx)
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "SIMPLE authentication is not enabled"):
		check.Message, check.Fix = "the NameNode asks for Kerberos, which lakeform does not speak", "Use a cluster whose hadoop.security.authentication is simple"
	case rpc.Threw(err, "AccessControlException"):
		check.Message = b.config.User + " is not a superuser, and only one can set owners and quotas"
		check.Fix = "Add " + b.config.User + " to dfs.permissions.superusergroup, or set hadoop.user in lakeform's config"
	case err != nil:
		check.Message, check.Fix = err.Error(), "Start the NameNode, or correct dfs.namenode.rpc-address."+name+" in hdfs-site.xml"
	case safe:
		check.Health, check.Message, check.Fix = wire.Warning, "the NameNode is in safe mode, so changes wait", "Wait for it to leave safe mode"
	default:
		check.Health, check.Message = wire.OK, b.config.User+" is a superuser"
	}
	return check
}

func (b *Backend) checkRouting(ctx context.Context) wire.Check {
	check := wire.Check{System: b.Name(), Name: "routing", Health: wire.Warning}
	switch r, err := b.recent.Get(ctx, time.Now(), b.observe); {
	case err != nil:
		check.Health, check.Message = wire.Broken, err.Error()
	case !r.unanimous():
		check.Message, check.Fix = "the Routers have different mount tables", "Give them one state store, in dfs.federation.router.store.driver.class"
	case r.fallback != "" && b.nameNodes[r.fallback] == nil:
		check.Message, check.Fix = "the default nameservice "+r.fallback+" is in no data centre, so paths without a mount cannot be checked", "Add it to an idc block"
	default:
		check.Health, check.Message = wire.OK, "the Routers agree"
	}
	return check
}
