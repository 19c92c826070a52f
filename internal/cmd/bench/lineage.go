package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// pipelines is a server that holds jobs in lines. Every job reads one dataset,
// and the last job of every tenth line is in the KPI tier.
type pipelines struct {
	api, approver *client.Client
	length        int
	took          series
}

func (p *pipelines) job(line, step int, group string) wire.Operation {
	name := func(step int) string { return fmt.Sprintf("j%d_%d", line, step) }
	attributes := schemas.Obj().With("team", schemas.Str("bench")).With("resource_group", schemas.Str(group)).
		With("reads", schemas.Value{Shape: schemas.List, Items: []schemas.Value{schemas.Obj().With("dataset", schemas.Str("hub"))}})
	if step > 0 {
		attributes = attributes.With("upstream", schemas.Strs([]string{name(step - 1)}))
	}
	return put(schemas.JobKind, name(step), attributes)
}

func (p *pipelines) promote(ctx context.Context, ops ...wire.Operation) error {
	_, err := p.api.Change(ctx, wire.Change{Operations: ops})
	held, ok := errors.AsType[*wire.Problem](err)
	if !ok || held.ApprovalID == "" {
		return errors.Join(errors.New("the promotion was not held"), err)
	}
	if _, err := p.approver.Answer(ctx, held.ApprovalID, wire.Approve, "for the benchmark"); err != nil {
		return err
	}
	return store(ctx, p.api, ops)
}

func (b *bench) newPipelines(ctx context.Context, l *lab.Lab, jobs, length int) (p *pipelines, err error) {
	server, err := l.Server(ctx, lab.ServerOptions{Bin: b.bin})
	if err != nil {
		return nil, err
	}
	p = &pipelines{length: length}
	if p.api, err = client.New(server.URL, server.Token); err != nil {
		return nil, err
	}
	token, err := p.api.CreateToken(ctx, wire.TokenRequest{Subject: "lead", Role: wire.Approver})
	if err == nil {
		p.approver, err = client.New(server.URL, token.Secret)
	}
	owned := schemas.Obj().With("team", schemas.Str("bench"))
	ops := []wire.Operation{
		put(schemas.TeamKind, "bench", schemas.Obj().With("paths", schemas.Strs([]string{"/warehouse"}))),
		put(schemas.ResourceGroupKind, "etl", owned), put(schemas.ResourceGroupKind, "kpi", owned.With("tier", schemas.Str(schemas.TierKPI))),
		put(schemas.DatasetKind, "hub", owned.With("path", schemas.Str("/warehouse/hub"))),
	}
	var promotions []wire.Operation
	for line := range max(1, jobs/length) {
		for step := range length {
			ops = append(ops, p.job(line, step, "etl"))
		}
		if line%10 == 0 {
			promotions = append(promotions, p.job(line, length-1, "kpi"))
		}
	}
	if err := errors.Join(err, store(ctx, p.api, ops)); err != nil {
		return nil, err
	}
	return p, p.promote(ctx, promotions...)
}

// measure demotes the first line and promotes it again, which its approval allows for an hour.
func (p *pipelines) measure(ctx context.Context) error {
	changes, began := max(2, 4000/p.length), time.Now()
	for i := range changes {
		result, err := p.api.Change(ctx, wire.Change{Operations: []wire.Operation{p.job(0, p.length-1, []string{"etl", "kpi"}[i%2])}})
		if err != nil || len(result.Ranks) != p.length {
			return errors.Join(err, fmt.Errorf("%d jobs moved, and not %d", len(result.Ranks), p.length))
		}
	}
	p.took = append(p.took, time.Since(began).Seconds()*1000/float64(changes))
	return nil
}

func (b *bench) lineage(ctx context.Context, l *lab.Lab) error {
	const few, short, long = 1000, 20, 2000
	many := b.scaled(100000)
	small, smallErr := b.newPipelines(ctx, l, few, short)
	large, largeErr := b.newPipelines(ctx, l, many, short)
	deep, deepErr := b.newPipelines(ctx, l, many, long)
	if err := errors.Join(smallErr, largeErr, deepErr); err != nil {
		return err
	}
	for range rounds + 1 {
		if err := errors.Join(small.measure(ctx), large.measure(ctx), deep.measure(ctx)); err != nil {
			return err
		}
	}
	b.report(fmt.Sprintf("A change of one job that moves %d, with %d stored", short, many), "%.2f ms", large.took.median(),
		fmt.Sprintf("with %d stored", few), small.took.median(), large.took.median()/small.took.median(), atMost(1.5))
	b.report(fmt.Sprintf("One that moves %d", long), "%.2f ms", deep.took.median(),
		fmt.Sprintf("one that moves %d", short), large.took.median(), deep.took.median()/large.took.median(), atMost(1.2*long/short))
	return nil
}
