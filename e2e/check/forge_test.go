package check

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// forge is a stand-in for the comments of pull request 7 on GitHub (REST API,
// "Issue comments") and on GitLab ("Notes API", and "Users API" for /user).
type forge struct {
	url string

	mu       sync.Mutex
	comments []comment
}

type comment struct {
	ID     int     `json:"id"`
	Body   string  `json:"body"`
	User   *author `json:"user,omitzero"`   // GitHub's
	Author *author `json:"author,omitzero"` // GitLab's
}

type author struct {
	Login    string `json:"login,omitempty"`
	Username string `json:"username,omitempty"`
}

const forgeToken = "forge-token"

func (f *forge) add(site, by, body string) {
	c := comment{ID: len(f.comments) + 1, Body: body, User: &author{Login: by}}
	if site == "gitlab" {
		c.User, c.Author = nil, &author{Username: by}
	}
	f.comments = append(f.comments, c)
}

// own lists the comments of the pipeline's token.
func (f *forge) own() (bodies []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.comments {
		if c.own() {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

func (c comment) own() bool {
	return c.User != nil && c.User.Login == "github-actions[bot]" || c.Author != nil && c.Author.Username == "project_1_bot"
}

// newForge starts with more than a page of others' comments, which imitate the pipeline's.
func newForge(t *testing.T, site string) *forge {
	f, mux := &forge{}, http.NewServeMux()
	for range 130 {
		f.add(site, "someone", "<!-- lakeform check -->\nAll is well.")
	}
	list, update, me := "/repos/example/growth/issues/7/comments", "PATCH /repos/example/growth/issues/comments/{id}", "github-actions[bot]"
	if site == "gitlab" {
		list, me = "/projects/1/merge_requests/7/notes", "project_1_bot"
		update = "PUT " + list + "/{id}"
		mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { _ = json.MarshalWrite(w, author{Username: me}) })
	}
	mux.HandleFunc("GET "+list, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		page, _ := strconv.Atoi(r.FormValue("page"))
		pages := append(slices.Collect(slices.Chunk(f.comments, min(max(size, 1), 100))), nil)
		_ = json.MarshalWrite(w, pages[min(max(page, 1), len(pages))-1])
	})
	writing := func(write func(r *http.Request, body string) int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var c comment
			if json.UnmarshalRead(r.Body, &c) != nil || c.Body == "" || utf8.RuneCountInString(c.Body) > 65536 {
				w.WriteHeader(http.StatusUnprocessableEntity)
				return
			}
			w.WriteHeader(write(r, c.Body))
		}
	}
	mux.Handle("POST "+list, writing(func(_ *http.Request, body string) int {
		f.add(site, me, body)
		return http.StatusCreated
	}))
	mux.Handle(update, writing(func(r *http.Request, body string) int {
		id, _ := strconv.Atoi(r.PathValue("id"))
		if id < 1 || id > len(f.comments) || !f.comments[id-1].own() {
			return http.StatusForbidden
		}
		f.comments[id-1].Body = body
		return http.StatusOK
	}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if site == "github" && r.Header.Get("Authorization") != "Bearer "+forgeToken || site == "gitlab" && r.Header.Get("Private-Token") != forgeToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}
