package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sync/errgroup"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/wire"
)

const clients = 10

// service is an API under load. Both get the same client, TLS and dataset.
type service struct {
	client     *http.Client
	url, token string
	daemons    []*lab.Daemon // the first is the API server
	write      func(name, spec string) (method, path, body string)
	read       func(name string) (path string)
}

func (s *service) call(ctx context.Context, method, path, body string, reply io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(response.Body) // the status is the error
		return fmt.Errorf("%s %s: %s %s", method, path, response.Status, text)
	}
	_, err = io.Copy(reply, response.Body)
	return err
}

// rate runs n calls over all clients, and returns the calls in a second.
func rate(n int, call func(i int) error) (float64, error) {
	var next atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for range clients {
		group.Go(func() (err error) {
			for i := int(next.Add(1)); i <= n && err == nil; i = int(next.Add(1)) {
				err = call(i - 1)
			}
			return err
		})
	}
	err := group.Wait()
	return float64(n) / time.Since(began).Seconds(), err
}

type load struct{ writes, reads, memory series }

// measure loads a new, empty service, and then stops it.
func (l *load) measure(ctx context.Context, s *service, n int) error {
	defer func() {
		for _, d := range s.daemons {
			d.Kill()
		}
	}()
	name := func(i int) string { return fmt.Sprintf("d%d", i*7919%n) }
	writes, err := rate(n, func(i int) error {
		method, path, body := s.write(fmt.Sprintf("d%d", i), fmt.Sprintf(
			`{"team":"growth","path":"/warehouse/growth/d%d","placement":"east","quota":{"raw_space":"20GiB","files":1000000}}`, i))
		return s.call(ctx, method, path, body, io.Discard)
	})
	if err != nil {
		return err
	}
	reads, err := rate(4*n, func(i int) error { return s.call(ctx, http.MethodGet, s.read(name(i)), "", io.Discard) })
	if err != nil {
		return err
	}
	memory, err := (&process.Process{Pid: int32(s.daemons[0].PID())}).MemoryInfo()
	if err != nil {
		return err
	}
	l.writes, l.reads, l.memory = append(l.writes, writes), append(l.reads, reads), append(l.memory, float64(memory.RSS)/(1<<20))
	return nil
}

func (b *bench) api(ctx context.Context, l *lab.Lab) error {
	certificate, err := l.Certificate()
	if err != nil {
		return err
	}
	var ours, theirs load
	n := b.scaled(5000)
	for round := range rounds + 1 {
		s, err := b.startLakeform(ctx, l, certificate)
		if err == nil {
			err = ours.measure(ctx, s, n)
		}
		if err != nil {
			return err
		}
		if s, err = startKubernetes(ctx, l, certificate); err == nil {
			err = theirs.measure(ctx, s, n)
		}
		if err != nil {
			return err
		}
		progress("api round %d: writes %.0f/s against %.0f/s, reads %.0f/s against %.0f/s", round, ours.writes[round], theirs.writes[round], ours.reads[round], theirs.reads[round])
	}
	compare := func(work, unit string, ours, theirs series, must target) {
		b.report(work, unit, ours.median(), "kube-apiserver", theirs.median(), ours.median()/theirs.median(), must)
	}
	compare(fmt.Sprintf("API writes of %d resources", n), "%.0f/s", ours.writes, theirs.writes, atLeast(2))
	compare("API reads of one resource", "%.0f/s", ours.reads, theirs.reads, atLeast(3))
	compare("Server memory after that load", "%.0f MiB", ours.memory, theirs.memory, atMost(0.25))
	return nil
}

// startLakeform writes as a member, so that every ownership and limit rule runs.
func (b *bench) startLakeform(ctx context.Context, l *lab.Lab, certificate *lab.Certificate) (*service, error) {
	server, err := l.Server(ctx, lab.ServerOptions{Bin: b.bin, TLS: certificate})
	if err != nil {
		return nil, err
	}
	s := &service{
		client: certificate.Client, url: server.URL, token: server.Token, daemons: []*lab.Daemon{server.Daemon},
		write: func(name, spec string) (string, string, string) { return http.MethodPut, "/v1/dataset/" + name, spec },
		read:  func(name string) string { return "/v1/dataset/" + name },
	}
	if err := s.call(ctx, http.MethodPost, "/v1/changes", `{"operations":[
		{"op":"put","kind":"team","id":"growth","attributes":{"members":["dev"],"paths":["/warehouse/growth"],"limits":{"storage":"100PiB"}}},
		{"op":"put","kind":"placement_policy","id":"east","attributes":{"team":"growth","idc":"east"}}]}`, io.Discard); err != nil {
		return nil, err
	}
	var reply strings.Builder
	var token wire.Token
	if err = s.call(ctx, http.MethodPost, "/v1/tokens", `{"subject":"dev"}`, &reply); err == nil {
		err = json.Unmarshal([]byte(reply.String()), &token)
	}
	s.token = token.Secret
	return s, err
}
