package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/proc"
)

const datasetDefinition = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"datasets.example.com"},
"spec":{"group":"example.com","scope":"Cluster","names":{"plural":"datasets","kind":"Dataset"},"versions":[{"name":"v1","served":true,"storage":true,
"schema":{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"object","required":["team","path"],"properties":{
"team":{"type":"string"},"path":{"type":"string"},"placement":{"type":"string"},
"quota":{"type":"object","properties":{"raw_space":{"type":"string"},"files":{"type":"integer"}}}}}}}}}]}}`

// startKubernetes gives the peer its best case: a superuser's token, and no
// audit log, admission policy or rate limit.
func startKubernetes(ctx context.Context, l *lab.Lab, certificate *lab.Certificate) (*service, error) {
	etcdPath, etcdErr := lab.Tool(ctx, "etcd")
	serverPath, serverErr := lab.Tool(ctx, "kube-apiserver")
	etcdDir, etcdDirErr := l.Mkdir("etcd")
	dir, dirErr := l.Mkdir("kubernetes")
	if err := errors.Join(etcdErr, serverErr, etcdDirErr, dirErr); err != nil {
		return nil, err
	}
	clientURL, peerURL, listen := "http://"+proc.FreeAddr(), "http://"+proc.FreeAddr(), proc.FreeAddr()
	etcd, err := l.Run(ctx, etcdDir, func() *exec.Cmd {
		return exec.Command(etcdPath, "--data-dir=data", "--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL,
			"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	}, func(ctx context.Context) error {
		return lab.Probe(ctx, http.DefaultClient, http.MethodGet, clientURL+"/health")
	})
	if err != nil {
		return nil, err
	}
	const datasets = "/apis/example.com/v1/datasets"
	s := &service{
		client: certificate.Client, url: "https://" + listen, token: rand.Text(),
		write: func(name, spec string) (string, string, string) {
			return http.MethodPost, datasets, `{"apiVersion":"example.com/v1","kind":"Dataset","metadata":{"name":"` + name + `"},"spec":` + spec + `}`
		},
		read: func(name string) string { return datasets + "/" + name },
	}
	if err := os.WriteFile(filepath.Join(dir, "tokens"), []byte(s.token+",admin,1,system:masters\n"), 0o600); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(listen)
	defined := false
	server, err := l.Run(ctx, dir, func() *exec.Cmd {
		return exec.Command(serverPath, "--etcd-servers="+clientURL, "--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
			"--tls-cert-file="+certificate.CertFile, "--tls-private-key-file="+certificate.KeyFile, "--token-auth-file=tokens", "--authorization-mode=RBAC",
			"--service-account-issuer=https://"+listen, "--service-account-key-file="+certificate.KeyFile, "--service-account-signing-key-file="+certificate.KeyFile,
			"--service-cluster-ip-range=10.0.0.0/24", "--endpoint-reconciler-type=none", "--enable-priority-and-fairness=false")
	}, func(ctx context.Context) error {
		err := s.call(ctx, http.MethodGet, "/readyz", "", io.Discard)
		if err == nil && !defined {
			err = s.call(ctx, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", datasetDefinition, io.Discard)
			defined = err == nil
		}
		return errors.Join(err, s.call(ctx, http.MethodGet, datasets, "", io.Discard))
	})
	s.daemons = []*lab.Daemon{server, etcd}
	// For five seconds after a definition is established, it delays each create by two.
	time.Sleep(6 * time.Second)
	return s, err
}
