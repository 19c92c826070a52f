// Package store keeps the state in PostgreSQL, and a snapshot of it in memory.
//
// Commits are serial across all replicas: each is decided on the state that the
// one before it left. A commit that has returned is durable, and Latest on any
// replica then includes it.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"lakeform.local/lakeform/controlplane/state"
)

//go:embed migrations
var migrations embed.FS

const (
	// pollInterval bounds how long an idle replica takes to learn of a commit.
	pollInterval = 100 * time.Millisecond
	queryTimeout = 30 * time.Second
	// maxWaiting is the most commits that may wait on one replica.
	maxWaiting = 4096
)

// Store is one replica's view of the database.
type Store struct {
	pool    *pgxpool.Pool
	jobs    chan *job
	readers chan chan error
	stop    context.CancelFunc
	stopped <-chan struct{}
	loops   sync.WaitGroup

	published atomic.Pointer[version]
	// moving is held by whoever works out the next snapshot.
	moving sync.Mutex
}

type version struct {
	snapshot *state.Snapshot
	outdated chan struct{}
}

// Open connects, migrates the database and loads the state.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own message can quote the password.
		return nil, errors.New("database is not a PostgreSQL URL, such as postgres://USER:PASSWORD@HOST:5432/NAME")
	}
	// A frozen replica must not keep the head row locked.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "30s"
	config.ConnConfig.ConnectTimeout = 5 * time.Second
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool, jobs: make(chan *job, maxWaiting), readers: make(chan chan error, maxWaiting)}
	s.published.Store(&version{state.Empty(), make(chan struct{})})
	if err = migrate(ctx, pool); err == nil {
		err = s.catchUp(ctx)
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("database: %w", err)
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop, s.stopped = stop, background.Done()
	s.loops.Go(func() { s.commitLoop(background) })
	s.loops.Go(func() { s.followLoop(background) })
	return s, nil
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	files, _ := fs.Sub(migrations, "migrations") // embedded above
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	have, known, err := provider.GetVersions(ctx)
	if err == nil && have > known {
		return fmt.Errorf("its schema is at version %d and this lakeform knows %d: run a newer lakeform", have, known)
	}
	return err
}

// Close stops the store. Commits that are under way may or may not be stored.
func (s *Store) Close() {
	s.stop()
	s.loops.Wait()
	s.pool.Close()
}

// Current returns the newest snapshot that this replica has, and a channel
// that closes when there is a newer one.
func (s *Store) Current() (*state.Snapshot, <-chan struct{}) {
	v := s.published.Load()
	return v.snapshot, v.outdated
}

func (s *Store) snapshot() *state.Snapshot { return s.published.Load().snapshot }

// publish needs s.moving.
func (s *Store) publish(next *state.Snapshot) {
	if next != s.snapshot() {
		close(s.published.Swap(&version{next, make(chan struct{})}).outdated)
	}
}

var errClosed = errors.New("the server is shutting down")

// Latest returns a snapshot with every commit that finished before the call.
func (s *Store) Latest(ctx context.Context) (*state.Snapshot, error) {
	done := make(chan error, 1)
	select {
	case s.readers <- done:
	default:
		return nil, ErrBusy
	}
	if err := s.await(ctx, done); err != nil {
		return nil, err
	}
	return s.snapshot(), nil
}

func (s *Store) await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.stopped:
		return errClosed
	}
}

// drain appends what waits in a channel, up to a total.
func drain[T any](batch []T, waiting <-chan T, most int) []T {
	for len(batch) < most {
		select {
		case item := <-waiting:
			batch = append(batch, item)
		default:
			return batch
		}
	}
	return batch
}
