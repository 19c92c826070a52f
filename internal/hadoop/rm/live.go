package rm

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// Queue is a queue as the scheduler runs it.
type Queue struct {
	// Path is made from the names, since Hadoop 3.3 does not report it.
	Path         string  `json:"-"`
	Name         string  `json:"queueName"`
	State        string  `json:"state"`
	Applications int     `json:"numApplications"`
	Weight       float64 `json:"weight"`
	Absolute     float64 `json:"absoluteCapacity"`
	AbsoluteMax  float64 `json:"absoluteMaxCapacity"`
	Children     struct {
		Queue []Queue `json:"queue"`
	} `json:"queues"`
}

// Scheduler is the live scheduler: its type and its queues by path.
type Scheduler struct {
	Type   string
	Queues map[string]Queue
}

// Scheduler reads the live tree. It is slow: about 1 ms for each queue.
func (c *Client) Scheduler(ctx context.Context) (Scheduler, error) {
	reply, err := get[struct {
		Scheduler struct {
			Info struct {
				Queue
				Type string `json:"type"`
			} `json:"schedulerInfo"`
		} `json:"scheduler"`
	}](ctx, c, "scheduler", nil)
	live := Scheduler{Type: reply.Scheduler.Info.Type, Queues: map[string]Queue{}}
	live.add("root", reply.Scheduler.Info.Queue)
	return live, err
}

func (s Scheduler) add(path string, parent Queue) {
	for _, q := range parent.Children.Queue {
		q.Path = path + "." + q.Name[strings.LastIndexByte(q.Name, '.')+1:]
		s.Queues[q.Path] = q
		s.add(q.Path, q)
	}
}

// App is an application.
type App struct {
	ID          string `json:"id"`
	Queue       string `json:"queue"`
	State       string `json:"state"`
	FinalStatus string `json:"finalStatus"`
}

// Unfinished lists the states of an application that runs or may yet run.
const Unfinished = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"

// Apps lists the applications that match the filters of YARN's apps call.
func (c *Client) Apps(ctx context.Context, filters url.Values) ([]App, error) {
	filters.Set("deSelects", "resourceRequests")
	reply, err := get[struct {
		Apps struct {
			App []App `json:"app"`
		} `json:"apps"`
	}](ctx, c, "apps", filters)
	return reply.Apps.App, err
}

// Info is the ResourceManager's Hadoop version, such as 3.4.2, and the time of its start.
func (c *Client) Info(ctx context.Context) (version string, started int64, err error) {
	reply, err := get[struct {
		Info struct {
			Version string `json:"resourceManagerVersion"`
			Started int64  `json:"startedOn"`
		} `json:"clusterInfo"`
	}](ctx, c, "info", nil)
	return reply.Info.Version, reply.Info.Started, err
}

// Setting reads one key of the ResourceManager's own yarn-site.xml, or "".
func (c *Client) Setting(ctx context.Context, key string) (string, error) {
	query := url.Values{"name": {key}, "user.name": {c.user}}
	text, err := c.send(ctx, http.MethodGet, c.urls[c.active.Load()]+"/conf?"+query.Encode(), nil)
	if _, unset := Replied(err, http.StatusNotFound); unset {
		return "", nil
	}
	var reply struct {
		Property struct {
			Value string `json:"value"`
		} `json:"property"`
	}
	if err == nil {
		err = json.Unmarshal(text, &reply)
	}
	return reply.Property.Value, err
}
