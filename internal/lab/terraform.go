package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// The provider's source address and the version under which the lab offers it.
const providerSource, providerVersion = "lakeform.local/platform/lakeform", "0.1.0"

// TerraformEnv is the environment in which Terraform and OpenTofu install a
// provider binary from a local mirror, and call no other host.
func (l *Lab) TerraformEnv(binary string) ([]string, error) {
	dir, err := l.Mkdir("terraform")
	if err != nil {
		return nil, err
	}
	mirror, config := filepath.Join(dir, "mirror"), filepath.Join(dir, "terraformrc")
	platform := filepath.Join(mirror, providerSource, providerVersion, runtime.GOOS+"_"+runtime.GOARCH)
	// The mirror holds a script, whose checksum in a lock file outlasts a rebuild.
	script := "#!/bin/sh\nexec " + shellWords(binary) + " \"$@\"\n"
	return []string{"TF_CLI_CONFIG_FILE=" + config, "CHECKPOINT_DISABLE=1"}, errors.Join(
		os.MkdirAll(platform, 0o755),
		os.WriteFile(filepath.Join(platform, "terraform-provider-lakeform_v"+providerVersion), []byte(script), 0o755),
		os.WriteFile(config, fmt.Appendf(nil, "disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror), 0o644))
}
