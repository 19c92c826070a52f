package lab

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// Submit starts a real application, Hadoop's distributed shell, that runs one
// shell command in a queue as a user. It returns the application's id.
func (y *YARN) Submit(ctx context.Context, user, queue, command string) (string, error) {
	hadoop, err := InstallHadoop(ctx, HadoopVersion)
	if err != nil {
		return "", err
	}
	reply, err := y.call(ctx, http.MethodPost, "apps/new-application", user, "")
	if err != nil {
		return "", err
	}
	var app struct {
		ID string `json:"application-id"`
	}
	if err := json.Unmarshal([]byte(reply), &app); err != nil {
		return "", err
	}
	// The application master reads the command from a file, behind its length.
	file := append(binary.BigEndian.AppendUint16(nil, uint16(len(command))), command...)
	master := fmt.Sprintf("echo %s | base64 -d > shellCommands; %s org.apache.hadoop.yarn.applications.distributedshell.ApplicationMaster"+
		" --container_memory 128 --num_containers 1 --priority 0 > <LOG_DIR>/master 2>&1",
		base64.StdEncoding.EncodeToString(file), shellWords(append([]string{hadoop.Java}, hadoop.JavaArgs(y.Dir)...)...))
	type object = map[string]any
	body, err := json.Marshal(object{
		"application-id": app.ID, "application-name": "lab", "application-type": "YARN", "queue": queue, "max-app-attempts": 1,
		"resource":          object{"memory": 128, "vCores": 1},
		"am-container-spec": object{"commands": object{"command": master}},
	})
	if err == nil {
		_, err = y.call(ctx, http.MethodPost, "apps", user, string(body))
	}
	return app.ID, err
}

// shellWords quotes words for a POSIX shell.
func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
