package server

import (
	"context"
	"time"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
)

// endPauses ends each pause within a second of its time, until the context ends. Any replica may.
func (s *Server) endPauses(ctx context.Context) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-tick.C:
			if current, _ := s.Store.Current(); !change.PausesDue(current, now) {
				continue
			}
		}
		if err := s.Store.Commit(ctx, func(d *state.Draft) error {
			change.EndDuePauses(d)
			return nil
		}); err != nil && ctx.Err() == nil {
			s.Log.Warn("a pause is over, and could not be ended", "error", err)
		}
	}
}
