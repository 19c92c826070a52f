package site

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func load(t *testing.T, files map[string]string) (Conf, error) {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return Load(dir, "core-site.xml", "absent.xml", "hdfs-site.xml")
}

func TestFilesAsOperatorsKeepThem(t *testing.T) {
	t.Setenv("TEST_PORT", "9000")
	conf, err := load(t, map[string]string{
		"core-site.xml": "\ufeff<?xml version=\"1.0\"?>\r\n<?xml-stylesheet href=\"c.xsl\"?>" + `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
			<!-- <property><name>host</name><value>old</value></property> -->
			<property><name> host </name><value>
				nn1
			</value><final>true</final></property>
			<xi:include href="more.xml"/></configuration>`,
		"more.xml": `<configuration><property name="fs.defaultFS" value="hdfs://${host}:${env.TEST_PORT}"/></configuration>`,
		"hdfs-site.xml": "<?xml version=\"1.0\" encoding=\"GBK\"?><configuration><!-- \xc5\xe4\xd6\xc3 -->" +
			`<property><name>host</name><value>ignored</value></property><property><name>loop</name><value>${loop}</value></property></configuration>`,
	})
	require.NoError(t, err)
	addrs, err := conf.NameNodes("any")
	require.NoError(t, err)
	assert.Equal(t, []string{"nn1:9000"}, addrs)
	assert.True(t, conf.IsDefault("any"))
	assert.Equal(t, "${loop}", conf.Get("loop"))
}

func TestAFaultNamesTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"<configuration>\n<property>":                                    "core-site.xml: XML syntax error on line 2",
		`<configuration><include href="gone.xml"/></configuration>`:      "includes gone.xml",
		`<configuration><include href="core-site.xml"/></configuration>`: "nest too deeply",
	} {
		_, err := load(t, map[string]string{"core-site.xml": text})
		require.ErrorContains(t, err, want)
	}
}
