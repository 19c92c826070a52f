package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/wire"
)

const storeKey = "yarn.scheduler.configuration.store.class"

// Doctor implements backend.Backend.
func (b *Backend) Doctor(ctx context.Context, s *state.Snapshot, fix bool) []wire.Check {
	var checks []wire.Check
	for _, test := range []func(context.Context) wire.Check{b.checkScheduler, b.checkAdmin, b.checkStore} {
		if checks = append(checks, test(ctx)); checks[len(checks)-1].Health == wire.Broken {
			return b.named(checks)
		}
	}
	// Each repair is worked out on what the one before it left.
	for _, test := range []func(*cluster) wire.Check{
		func(c *cluster) wire.Check { return b.checkACLs(s, c) },
		func(c *cluster) wire.Check { return b.checkShares(s, c) },
	} {
		c, err := b.recent.Get(ctx, time.Now(), func(ctx context.Context, _ *cluster) (*cluster, error) { return b.observe(ctx, nil) })
		if err != nil {
			return b.named(append(checks, wire.Check{Name: "queues", Health: wire.Broken, Message: err.Error()}))
		}
		check := test(c)
		if fix && len(check.Repair) > 0 {
			b.repair(ctx, c, &check)
		}
		checks = append(checks, check)
	}
	return b.named(checks)
}

func (b *Backend) named(checks []wire.Check) []wire.Check {
	for i := range checks {
		checks[i].System = b.Name()
	}
	return checks
}

func (b *Backend) checkScheduler(ctx context.Context) wire.Check {
	check := wire.Check{Name: "scheduler", Health: wire.Broken}
	const key, want = "yarn.resourcemanager.scheduler.class", "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler"
	live, err := b.client.Scheduler(ctx)
	_, unauthorised := rm.Replied(err, http.StatusUnauthorized)
	switch {
	case unauthorised:
		check.Message, check.Fix = "the ResourceManager asks for Kerberos, which lakeform does not speak", "Use a cluster whose hadoop.http.authentication.type is simple"
	case err != nil:
		check.Message = fmt.Sprintf("%s cannot be read: %v", strings.Join(b.config.URLs, ", "), err)
		check.Fix = "Start the ResourceManager, or correct yarn.resourcemanager.webapp.address in this data centre's yarn-site.xml"
	case live.Type != "capacityScheduler":
		check.Message, check.Fix = "it runs the "+live.Type+", which has no API for changing queues", "Set "+key+" to "+want
	default:
		check.Health, check.Message = wire.OK, fmt.Sprintf("CapacityScheduler with %d queues", len(live.Queues))
	}
	return check
}

func (b *Backend) checkAdmin(ctx context.Context) wire.Check {
	_, err := b.client.ConfVersion(ctx)
	if _, denied := rm.Replied(err, http.StatusForbidden); denied {
		return wire.Check{Name: "rights", Health: wire.Broken, Message: b.config.User + " may not change queues",
			Fix: "Add " + b.config.User + " to yarn.admin.acl, or set hadoop.user in lakeform's config"}
	}
	return wire.Check{Name: "rights", Health: wire.OK, Message: b.config.User + " is a YARN admin"}
}

func (b *Backend) checkStore(ctx context.Context) wire.Check {
	check := wire.Check{Name: "store", Health: wire.Broken, Fix: "Set " + storeKey + " to zk or fs, and restart the ResourceManager"}
	kind, err := b.client.Setting(ctx, storeKey)
	if err == nil {
		_, err = b.client.ConfVersion(ctx)
	}
	_, answered := errors.AsType[*rm.Error](err)
	switch {
	case answered:
		check.Message = "the scheduler's configuration is read-only: " + err.Error()
	case err != nil:
		check.Message, check.Fix = err.Error(), ""
	case kind == "leveldb":
		check.Message = "with the leveldb store YARN can validate no change, and lakeform sends none unvalidated"
	case kind == "memory":
		check.Health, check.Message = wire.Warning, "the memory store forgets every queue when the ResourceManager restarts"
	default:
		check.Health, check.Message, check.Fix = wire.OK, "the configuration is writable, in the "+kind+" store", ""
	}
	return check
}
