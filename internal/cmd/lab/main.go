// Command lab starts and stops the lab of the checkout in which it runs.
//
//	lab up          start it, unless it runs, and write .lab/env
//	lab down        stop it and delete its data
//	lab tool NAME   print the path of a tool, which is installed if need be
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"lakeform.local/lakeform/internal/lab"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx, append(os.Args[1:], ""))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context, args []string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	switch c := checkout(root); args[0] {
	case "up":
		return c.up(ctx)
	case "supervise":
		return c.supervise(ctx)
	case "down":
		return c.down(ctx)
	case "tool":
		path, err := lab.Tool(ctx, args[1])
		fmt.Println(path)
		return err
	}
	return errors.New("usage: lab up | down | tool NAME")
}
