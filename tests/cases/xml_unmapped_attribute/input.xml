<garden>
  <tree tag="007"><species>ash</species><age>40</age></tree>
  <tree felled="yes" tag="008"><species>elm &amp; ivy</species></tree>
</garden>
