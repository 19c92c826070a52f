package lab

import (
	"github.com/shirou/gopsutil/v4/process"
)

// Descendants lists the processes below one, parents first.
func Descendants(pid int) []*process.Process {
	all, _ := process.Processes() // none if they cannot be listed
	children := map[int32][]*process.Process{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	found := children[int32(pid)]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].Pid]...)
	}
	return found
}
