package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// functions are env() and file(), which keep secrets out of the config.
func (l *loader) functions() map[string]function.Function {
	return map[string]function.Function{
		"env": textFunction(func(name string) (string, error) {
			if value := os.Getenv(name); value != "" {
				return value, nil
			}
			return "", fmt.Errorf("the environment variable %s is not set", name)
		}),
		"file": textFunction(func(path string) (string, error) {
			text, err := os.ReadFile(l.path(path))
			return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), err
		}),
	}
}

func textFunction(call func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "name", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := call(args[0].AsString())
			return cty.StringVal(text), err
		},
	})
}
