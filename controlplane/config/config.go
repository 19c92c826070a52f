// Package config reads the server's HCL config. Addresses and secrets live
// here, so that none enters Terraform state and no team can aim the server.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"lakeform.local/lakeform/controlplane/backend/hdfs"
	"lakeform.local/lakeform/controlplane/backend/yarn"
	"lakeform.local/lakeform/schemas"
)

// DefaultListen is on loopback, so that nothing is exposed by accident.
const DefaultListen = "127.0.0.1:8400"

const (
	observe, manage = "observe", "manage"
	maxFileBytes    = 1 << 20
)

// Config is a checked config, with Hadoop's addresses looked up.
type Config struct {
	Listen, URL, Database string
	CertFile, KeyFile     string
	PolicyDirs            []string
	ScanInterval          schemas.Duration
	Site                  schemas.Site
	// HDFS is nil, and YARN empty, where no such cluster is configured.
	HDFS *hdfs.Config
	YARN []yarn.Config
}

type file struct {
	Listen       string       `hcl:"listen,optional"`
	URL          string       `hcl:"url,optional"`
	Database     string       `hcl:"database,optional"`
	Mode         string       `hcl:"mode,optional"`
	ScanInterval string       `hcl:"scan_interval,optional"`
	PolicyDirs   []string     `hcl:"policy_dirs,optional"`
	TLS          *tlsBlock    `hcl:"tls,block"`
	Hadoop       *hadoopBlock `hcl:"hadoop,block"`
	IDCs         []idcBlock   `hcl:"idc,block"`
	Body         hcl.Body     `hcl:",body"`
}

type tlsBlock struct {
	CertFile string `hcl:"cert_file"`
	KeyFile  string `hcl:"key_file"`
}

type hadoopBlock struct {
	ConfDir     string   `hcl:"conf_dir"`
	User        string   `hcl:"user,optional"`
	RouterAdmin []string `hcl:"router_admin,optional"`
	StampDir    string   `hcl:"stamp_dir,optional"`
	Mode        string   `hcl:"mode,optional"`
	Body        hcl.Body `hcl:",body"`
}

type idcBlock struct {
	Name         string   `hcl:"name,label"`
	Nameservices []string `hcl:"nameservices"`
	YarnConfDir  *string  `hcl:"yarn_conf_dir,optional"`
	Mode         string   `hcl:"mode,optional"`
	Body         hcl.Body `hcl:",body"`
}

// Dev is the config of `serve --dev` without a file: two data centres, no clusters.
func Dev() *Config {
	c, _ := parse("dev.hcl", []byte("idc \"east\" { nameservices = [\"east\"] }\nidc \"west\" { nameservices = [\"west\"] }\n"), false)
	return c
}

// Load reads a config file and reports all of its faults at once.
func Load(path string, needsDatabase bool) (*Config, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxFileBytes)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text, needsDatabase)
}

// loader gathers faults. Relative paths start at the config file's directory.
type loader struct {
	dir    string
	faults []error
}

func parse(path string, text []byte, needsDatabase bool) (*Config, error) {
	l, f := &loader{dir: filepath.Dir(path)}, file{}
	syntax, diagnostics := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, diagnostics[0] // the rest follow from the first
	}
	if diagnostics = gohcl.DecodeBody(syntax.Body, &hcl.EvalContext{Functions: l.functions()}, &f); diagnostics.HasErrors() {
		slices.SortStableFunc(diagnostics, func(a, b *hcl.Diagnostic) int { return a.Subject.Start.Line - b.Subject.Start.Line })
		// An attribute whose function failed also has an "unsuitable value".
		return nil, errors.Join(slices.CompactFunc(diagnostics, func(a, b *hcl.Diagnostic) bool { return a.Subject.Start.Line == b.Subject.Start.Line }).Errs()...)
	}
	c := &Config{Listen: cmp.Or(f.Listen, DefaultListen), URL: f.URL, Database: f.Database}
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		l.fault(f.Body, "listen", "is not HOST:PORT")
	}
	if u, err := url.Parse(f.URL); f.URL != "" && (err != nil || u.Host == "") {
		l.fault(f.Body, "url", "is not a URL such as https://lakeform.example.com")
	}
	if needsDatabase && c.Database == "" {
		l.fault(f.Body, "database", "is required: give a PostgreSQL URL")
	}
	if err := c.ScanInterval.UnmarshalText([]byte(cmp.Or(f.ScanInterval, "30s"))); err != nil {
		l.fault(f.Body, "scan_interval", err.Error())
	}
	for _, dir := range f.PolicyDirs {
		// OPA's loader would read what comes before a colon as a place in its data.
		if c.PolicyDirs = append(c.PolicyDirs, l.path(dir)); dir == "" || strings.Contains(dir[len(filepath.VolumeName(dir)):], ":") {
			l.fault(f.Body, "policy_dirs", fmt.Sprintf("lists %q; write the path of a directory, without a colon", dir))
		}
	}
	if f.TLS != nil {
		c.CertFile, c.KeyFile = l.path(f.TLS.CertFile), l.path(f.TLS.KeyFile)
	}
	f.Mode = l.mode(f.Body, f.Mode, observe)
	if c.Site = l.site(&f); len(l.faults) == 0 {
		l.clusters(&f, c)
	}
	return c, errors.Join(l.faults...)
}

// fault records what is wrong with an attribute, at its line or else its block's.
func (l *loader) fault(body hcl.Body, attribute, problem string) {
	at := body.MissingItemRange()
	if attr := body.(*hclsyntax.Body).Attributes[attribute]; attr != nil {
		at = attr.SrcRange
	}
	l.faults = append(l.faults, fmt.Errorf("%s:%d: %s %s", at.Filename, at.Start.Line, attribute, problem))
}

func (l *loader) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.dir, path)
}

func (l *loader) mode(body hcl.Body, mode, inherited string) string {
	if mode != "" && mode != observe && mode != manage {
		l.fault(body, "mode", fmt.Sprintf("is %q; write %q or %q", mode, observe, manage))
	}
	return cmp.Or(mode, inherited)
}

func (l *loader) site(f *file) (site schemas.Site) {
	if len(f.IDCs) == 0 {
		l.fault(f.Body, "idc", `is required: add a block such as idc "east" { nameservices = ["east"] }`)
	}
	homes := map[string]string{}
	for _, idc := range f.IDCs {
		if err := new(schemas.Name).UnmarshalText([]byte(idc.Name)); err != nil {
			l.fault(idc.Body, "idc", fmt.Sprintf("%q %v", idc.Name, err))
		}
		if site.IDC(idc.Name) != nil {
			l.fault(idc.Body, "idc", fmt.Sprintf("%q is declared twice", idc.Name))
		}
		if len(idc.Nameservices) == 0 {
			l.fault(idc.Body, "nameservices", "is empty; list at least one")
		}
		for _, name := range idc.Nameservices {
			if err := new(schemas.Name).UnmarshalText([]byte(name)); err != nil {
				l.fault(idc.Body, "nameservices", fmt.Sprintf("%q %v", name, err))
			} else if homes[name] != "" {
				l.fault(idc.Body, "nameservices", fmt.Sprintf("lists %q, which is in %q already", name, homes[name]))
			}
			homes[name] = idc.Name
		}
		site = append(site, schemas.IDC{Name: idc.Name, Nameservices: idc.Nameservices})
	}
	return site
}
