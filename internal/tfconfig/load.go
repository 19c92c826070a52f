package tfconfig

import "errors"

// Load reads a directory, or a file of plan JSON.
func Load(string, Options) (*Config, error) { return nil, errors.ErrUnsupported }
