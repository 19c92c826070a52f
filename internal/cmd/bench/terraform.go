package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// workload is the size of one repo.
type workload struct{ groups, policies, datasets, mounts int }

// hcl declares the workload under a name that no other round uses. One group
// in twenty is top-level, and the first policy is the one that needs mounts.
func (w workload) hcl(name string, wait bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "terraform {\n  required_providers {\n    lakeform = { source = \"lakeform.local/platform/lakeform\" }\n  }\n}\nprovider \"lakeform\" { wait = %t }\n", wait)
	block := func(kind string, i int, body string, args ...any) {
		fmt.Fprintf(&text, "resource \"lakeform_%s\" \"r%d\" {\n  name = \"%s_%[2]d\"\n  team = \"bench\"\n  %[4]s\n}\n", kind, i, name, fmt.Sprintf(body, args...))
	}
	top := max(1, w.groups/20)
	for i := range w.groups {
		if i < top {
			block("resource_group", i, "weight = %d", 1+i%5)
		} else {
			block("resource_group", i, "parent = lakeform_resource_group.r%d.id\n  weight = %d\n  max_running = 20", i%top, 1+i%5)
		}
	}
	for i := range w.policies {
		block("placement_policy", i, "idc = %q", map[bool]string{true: "west", false: "east"}[i == 0])
	}
	for i := range w.datasets {
		policy := 1 + i%(w.policies-1)
		if i < w.mounts {
			policy = 0
		}
		block("dataset", i, "path = \"/warehouse/%s/d%d\"\n  placement = lakeform_placement_policy.r%d.id\n  quota = { raw_space = \"1TiB\", files = 100000 }", name, i, policy)
	}
	return text.String()
}

// repos runs OpenTofu on new repos.
type repos struct {
	workload
	lab *lab.Lab
	bin string
	api *client.Client
}

func timed(ctx context.Context, dir string, env []string, commands ...[]string) (float64, error) {
	began := time.Now()
	for _, args := range commands {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", cmd, err, out[max(0, len(out)-3000):])
		}
	}
	return time.Since(began).Seconds(), nil
}

// run applies a repo, until all is live if the provider is lakeform's, and plans it again.
func (r repos) run(ctx context.Context, env []string, idle, wait bool) (apply, plan float64, err error) {
	tofu, err := lab.Tool(ctx, "tofu")
	if err != nil {
		return 0, 0, err
	}
	dir, err := r.lab.Mkdir("repo")
	if err != nil {
		return 0, 0, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(r.hcl(filepath.Base(dir), wait)), 0o644); err != nil {
		return 0, 0, err
	}
	if _, err := timed(ctx, dir, env, []string{tofu, "init"}); err != nil {
		return 0, 0, err
	}
	commands := [][]string{{tofu, "apply", "-auto-approve"}}
	if !idle {
		commands = append(commands, []string{filepath.Join(r.bin, "lakeform"), "wait"})
	}
	if apply, err = timed(ctx, dir, env, commands...); err != nil {
		return 0, 0, err
	}
	if plan, err = timed(ctx, dir, env, []string{tofu, "plan", "-detailed-exitcode"}); err != nil || idle {
		return apply, plan, err
	}
	return apply, plan, r.clear(ctx, env)
}

// clear deletes all but the team, so that each round starts with no queues.
func (r repos) clear(ctx context.Context, env []string) error {
	var change wire.Change
	for _, kind := range schemas.Kinds[1:] {
		resources, err := r.api.List(ctx, kind.Name, "")
		if err != nil {
			return err
		}
		for _, resource := range resources {
			change.Operations = append(change.Operations, wire.Operation{Op: wire.Delete, Kind: kind.Name, ID: resource.ID})
		}
	}
	if _, err := r.api.Change(ctx, change); err != nil {
		return err
	}
	_, err := timed(ctx, r.lab.Dir, env, []string{filepath.Join(r.bin, "lakeform"), "wait"})
	return err
}

func (b *bench) terraform(ctx context.Context, l *lab.Lab) error {
	world, err := l.World(ctx, b.bin, false)
	if err != nil {
		return err
	}
	env, envErr := l.Shell(ctx, b.bin, world)
	self, selfErr := os.Executable()
	idleEnv, idleErr := l.TerraformEnv(self)
	api, apiErr := client.New(world.Server.URL, world.Server.Token)
	if err := errors.Join(envErr, selfErr, idleErr, apiErr); err != nil {
		return err
	}
	if _, err := api.Put(ctx, wire.Operation{Kind: "team", ID: "bench", Attributes: schemas.Obj().
		With("hadoop_users", schemas.Strs([]string{"bench"})).With("paths", schemas.Strs([]string{"/warehouse"}))}, wire.Asking{}); err != nil {
		return err
	}
	r := repos{workload{b.scaled(200), max(2, b.scaled(50)), b.scaled(750), b.scaled(50)}, l, b.bin, api}
	var idleApply, idlePlan, leanApply, leanPlan, eager, waiting, plan series
	for round := range rounds + 1 {
		a, p, idleErr := r.run(ctx, idleEnv, true, false)
		idleApply, idlePlan = append(idleApply, a), append(idlePlan, p)
		a, p, leanErr := r.run(ctx, append(idleEnv, economizeVariable+"=1"), true, false)
		leanApply, leanPlan = append(leanApply, a), append(leanPlan, p)
		a, p, eagerErr := r.run(ctx, env, false, false)
		eager, plan = append(eager, a), append(plan, p)
		a, _, err := r.run(ctx, env, false, true)
		if err := errors.Join(idleErr, leanErr, eagerErr, err); err != nil {
			return err
		}
		waiting = append(waiting, a)
		progress("terraform round %d: apply %.2f s and %.2f s waiting against %.2f s, plan %.2f s against %.2f s", round, eager[round], a, idleApply[round], p, idlePlan[round])
	}
	byHand, calls, err := r.byHand(ctx, "hdfs://"+world.HDFS.NameNodes[lab.IDCs[0]].RPC)
	if err != nil {
		return err
	}
	const floor = "idle provider"
	size := r.groups + r.policies + r.datasets
	b.report(fmt.Sprintf("Apply of %d resources until live, `wait = false`", size), "%.2f s", eager.median(), floor, idleApply.median(), eager.median()/idleApply.median(), atMost(2))
	b.report("The same with the default wait", "%.2f s", waiting.median(), floor, idleApply.median(), waiting.median()/idleApply.median(), atMost(4))
	b.report("The same work, as a speed-up", "%.1f s", waiting.median(), fmt.Sprintf("%d calls of Hadoop's CLI", calls), byHand, byHand/waiting.median(), atLeast(100))
	b.report("Plan of those, no changes", "%.2f s", plan.median(), floor, idlePlan.median(), plan.median()/idlePlan.median(), atMost(1.2))
	const lean = "idle provider, tuned"
	b.report("Apply, `wait = false`", "%.2f s", eager.median(), lean, leanApply.median(), eager.median()/leanApply.median(), target{})
	b.report("Apply, default wait", "%.2f s", waiting.median(), lean, leanApply.median(), waiting.median()/leanApply.median(), target{})
	b.report("Plan, no changes", "%.2f s", plan.median(), lean, leanPlan.median(), plan.median()/leanPlan.median(), target{})
	return nil
}

// byHand estimates the workload with one call of Hadoop's CLI for each change,
// from a sample of each sort of call.
func (r repos) byHand(ctx context.Context, nameNode string) (seconds float64, calls int, err error) {
	for _, sort := range []struct {
		count   int
		command string
	}{
		{r.groups * len(lab.IDCs), "yarn schedulerconf -add root.hand#:capacity=1w"},
		{r.datasets, "hdfs dfs -mkdir -p /hand/d#"},
		{r.datasets, "hdfs dfs -chown bench /hand/d#"},
		{r.datasets, "hdfs dfsadmin -fs " + nameNode + " -setQuota 100000 /hand/d#"},
		{r.datasets, "hdfs dfsadmin -fs " + nameNode + " -setSpaceQuota 1t /hand/d#"},
		{r.mounts, "hdfs dfsrouteradmin -add /mounts/m# west /mounts/m#"},
	} {
		var sample series
		for i := range rounds + 1 {
			args := strings.Fields(strings.ReplaceAll(sort.command, "#", fmt.Sprint(i)))
			took, err := timed(ctx, r.lab.Dir, nil, slices.Concat([]string{filepath.Join(r.lab.Dir, "bin", args[0])}, args[1:]))
			if err != nil {
				return 0, 0, err
			}
			sample = append(sample, took)
		}
		seconds, calls = seconds+sample.median()*float64(sort.count), calls+sort.count
	}
	return seconds, calls, nil
}
