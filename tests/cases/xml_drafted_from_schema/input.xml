<garden>
  <tree tag="007"><species>ash</species><age>40</age></tree>
  <tree tag="008"><species>elm &amp; ivy</species></tree>
</garden>
