package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Lead waits until this replica holds the named lock, and then runs work. It
// cancels work's context if the lock's connection fails, and releases the lock
// when work returns. PostgreSQL releases it if the replica dies.
func (s *Store) Lead(ctx context.Context, name string, work func(context.Context) error) error {
	config := s.pool.Config().ConnConfig
	// A leader that is frozen or cut off stops pinging, and so loses the lock.
	config.RuntimeParams["idle_session_timeout"] = "20s"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		var won bool
		if err := conn.QueryRow(ctx, "select pg_try_advisory_lock(hashtextextended($1, 0))", "lakeform "+name).Scan(&won); err != nil {
			return err
		}
		if won {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		}
	}

	leading, depose := context.WithCancel(ctx)
	defer depose()
	done := make(chan error, 1)
	go func() { done <- work(leading) }()
	for {
		select {
		case err := <-done:
			return err
		case <-tick.C:
			if err := ping(ctx, conn); err != nil {
				depose()
				<-done
				return err
			}
		}
	}
}

func ping(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return conn.Ping(ctx)
}
