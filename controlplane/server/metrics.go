package server

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/store"
	"lakeform.local/lakeform/internal/wire"
)

var (
	driftFields  = prometheus.NewDesc("lakeform_drift_fields", "Fields that were changed by hand, and objects that are missing.", []string{"backend", "kind", "team", "paused"}, nil)
	driftSince   = prometheus.NewDesc("lakeform_drift_oldest_timestamp_seconds", "When the oldest drift was first seen.", []string{"backend"}, nil)
	driftUnknown = prometheus.NewDesc("lakeform_drift_unknown", "1 if a cluster, or an object of it, cannot be compared.", []string{"backend"}, nil)
	pauses       = prometheus.NewDesc("lakeform_pauses", "Pauses in force.", nil, nil)
	locked       = prometheus.NewDesc("lakeform_database_mismatch", "1 if the clusters' stamp is not this database's, so that nothing is written.", nil, nil)
)

// driftMetrics reads the stored state, so every replica gives the same figures.
type driftMetrics struct {
	store    *store.Store
	backends backend.Set
}

func (m driftMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{driftFields, driftSince, driftUnknown, pauses, locked} {
		out <- desc
	}
}

func (m driftMetrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	s, _ := m.store.Current()
	report := m.backends.Report(s, wire.DriftFilter{}, nil)
	fields, oldest, unknown := map[[4]string]float64{}, map[string]time.Time{}, map[string]float64{}
	for _, edit := range report.Drift {
		fields[[4]string{edit.Backend, edit.Kind, edit.Team, map[bool]string{true: "true", false: "false"}[edit.Paused]}]++
		if since, ok := oldest[edit.Backend]; !ok || edit.Since.Before(since) {
			oldest[edit.Backend] = edit.Since
		}
	}
	for _, u := range report.Unknown {
		unknown[u.Backend] = 1
	}
	for labels, count := range fields {
		gauge(driftFields, count, labels[:]...)
	}
	for _, b := range m.backends {
		gauge(driftUnknown, unknown[b.Name()], b.Name())
		if since, ok := oldest[b.Name()]; ok {
			gauge(driftSince, float64(since.Unix()), b.Name())
		}
	}
	gauge(pauses, float64(len(report.Pauses)))
	gauge(locked, float64(min(1, len(s.Installation.Strange))))
}

// passMetrics returns, for a backend, what its loop tells of each pass.
func passMetrics(registry prometheus.Registerer) func(backend string) func(took time.Duration, scan bool, err error) {
	passes := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "lakeform_reconcile_duration_seconds", Help: "Passes that this replica has led.", Buckets: prometheus.ExponentialBuckets(0.004, 4, 8),
	}, []string{"backend", "outcome"})
	scans := promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "lakeform_scan_timestamp_seconds", Help: "When this replica last read all of a cluster.",
	}, []string{"backend"})
	return func(backend string) func(time.Duration, bool, error) {
		return func(took time.Duration, scan bool, err error) {
			passes.WithLabelValues(backend, map[bool]string{true: "ok", false: "error"}[err == nil]).Observe(took.Seconds())
			if scan && err == nil {
				scans.WithLabelValues(backend).SetToCurrentTime()
			}
		}
	}
}
